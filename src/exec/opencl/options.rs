//! Reads the options of `clBuildProgram`.

use std::path::{Path, PathBuf};

/// These allow optimisations, or ask for warnings or debugging data, so the simulator may ignore them.
const WITHOUT_EFFECT: &str = "-cl-denorms-are-zero -cl-fp32-correctly-rounded-divide-sqrt -cl-opt-disable -cl-mad-enable \
     -cl-no-signed-zeros -cl-unsafe-math-optimizations -cl-finite-math-only -cl-strict-aliasing \
     -cl-single-precision-constant -cl-kernel-arg-info -cl-uniform-work-group-size \
     -cl-no-subgroup-ifp -create-library -enable-link-options -w -g";
/// How the other options of that kind start.
const STARTS_WITHOUT_EFFECT: [&str; 4] = ["-cl-std=", "-cl-nv-", "-O", "-W"];

#[derive(Debug, Default, PartialEq)]
pub struct BuildOptions {
    /// `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    pub include_folders: Vec<PathBuf>,
}

#[derive(Debug, PartialEq)]
pub enum OptionError {
    UnclosedQuote,
    MissingValue(String),
    Unknown(String),
}

impl BuildOptions {
    /// `folder` is the program's current one.
    pub fn parse(line: &str, folder: &Path) -> Result<BuildOptions, OptionError> {
        let mut options = BuildOptions::default();
        let mut words = split(line)?.into_iter();
        while let Some(word) = words.next() {
            let mut value_of = |flag: &str| match &word[flag.len()..] {
                "" => words.next().ok_or(OptionError::MissingValue(word.clone())),
                attached => Ok(attached.to_string()),
            };
            if word.starts_with("-D") {
                options.defines.push(value_of("-D")?);
            } else if word.starts_with("-I") {
                options.include_folders.push(folder.join(value_of("-I")?));
            } else if word == "-cl-fast-relaxed-math" {
                options.defines.push("__FAST_RELAXED_MATH__".into());
            } else if !is_without_effect(&word) {
                return Err(OptionError::Unknown(word));
            }
        }
        Ok(options)
    }
}

fn is_without_effect(word: &str) -> bool {
    let has_start = |start: &&str| word.starts_with(start);
    WITHOUT_EFFECT.split_whitespace().any(|each| each == word)
        || STARTS_WITHOUT_EFFECT.iter().any(has_start)
}

/// Drivers know only double quotes. A backslash is part of a path, and a single quote part of a character.
fn split(line: &str) -> Result<Vec<String>, OptionError> {
    let mut words = vec![String::new()];
    let mut is_quoted = false;
    for c in line.chars() {
        if c == '"' {
            is_quoted = !is_quoted;
        } else if c.is_whitespace() && !is_quoted {
            words.push(String::new());
        } else if let Some(word) = words.last_mut() {
            word.push(c);
        }
    }
    if is_quoted {
        return Err(OptionError::UnclosedQuote);
    }
    words.retain(|word| !word.is_empty());
    Ok(words)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<BuildOptions, OptionError> {
        BuildOptions::parse(line, Path::new("/lab"))
    }

    #[test]
    fn a_value_may_be_attached_apart_or_quoted() {
        let options =
            parse(r#" -DN=4  -D C='x' -I "my headers" -cl-mad-enable -cl-std=CL1.2"#).unwrap();
        assert_eq!(options.defines, ["N=4", "C='x'"]);
        assert_eq!(options.include_folders, [Path::new("/lab/my headers")]);
    }

    #[test]
    fn what_cannot_be_read_is_named() {
        assert_eq!(parse("-D"), Err(OptionError::MissingValue("-D".into())));
        assert_eq!(parse("N=4"), Err(OptionError::Unknown("N=4".into())));
        assert_eq!(parse("-I \"a"), Err(OptionError::UnclosedQuote));
    }
}
