//! Makes the archive from which Gradescope builds an autograder: two scripts, the lesson's files, and warpscope.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::content::Lesson;
use super::course::Course;
use super::course_error::CourseError;
use super::pack::{Recipient, packed_files};
use crate::source::{Result, write_with};

/// Gradescope runs it once, as it builds the image. A binary that cannot run there fails the build, not a student.
const SETUP_SCRIPT: &str = "#!/usr/bin/env bash
set -e
chmod +x /autograder/source/warpscope
/autograder/source/warpscope --version
";

/// The results that stand if warpscope is killed before it writes its own.
const UNFINISHED: &str =
    r#"{"score": 0, "output": "The marking did not finish. Tell your instructor."}"#;

/// The start of an ELF file, and where and how its header says x86-64.
const ELF_MAGIC: &[u8] = b"\x7fELF";
const ELF_MACHINE_OFFSET: usize = 18;
const ELF_X86_64: u8 = 62;

pub struct Autograder<'a> {
    pub course: &'a Course,
    pub lesson: &'a Lesson,
    /// From 1.
    pub exercise: usize,
    pub seed: u64,
    /// A build of warpscope for x86-64 Linux.
    pub binary: &'a Path,
}

impl Autograder<'_> {
    pub fn write(&self, archive: &Path) -> Result<()> {
        let mut files = vec![
            ("setup.sh".to_string(), SETUP_SCRIPT.into()),
            ("run_autograder".into(), self.run_script().into_bytes()),
            ("warpscope".into(), self.read_binary()?),
        ];
        if let Some(folder) = &self.lesson.folder {
            let folder = if folder.as_os_str().is_empty() {
                Path::new(".")
            } else {
                folder
            };
            for (path, contents) in packed_files(self.course, folder, Recipient::Autograder)? {
                let name = path.to_string_lossy().replace('\\', "/");
                files.push((format!("course/{name}"), contents));
            }
        }
        write_with(archive, |file| write_zip(file, &files))
    }

    fn read_binary(&self) -> Result<Vec<u8>> {
        let file = self.binary.to_path_buf();
        let bytes = match std::fs::read(&file) {
            Ok(bytes) => bytes,
            Err(cause) => return Err(CourseError::UnreadableBinary { file, cause }.into_error()),
        };
        if !bytes.starts_with(ELF_MAGIC) || bytes.get(ELF_MACHINE_OFFSET) != Some(&ELF_X86_64) {
            return Err(CourseError::BinaryIsNotForLinux(file).into_error());
        }
        Ok(bytes)
    }

    /// Gradescope runs it for each submission, from a copy in `/autograder`.
    fn run_script(&self) -> String {
        let lesson = self.lesson_argument();
        let lesson = shlex::try_quote(&lesson).unwrap_or_default();
        let Autograder { exercise, seed, .. } = self;
        format!(
            "#!/usr/bin/env bash
cd \"$(dirname \"$0\")\"
echo '{UNFINISHED}' > results/results.json
source/warpscope grade {lesson} submission --exercise {exercise} --seed {seed} \\
    --gradescope results/results.json > /dev/null
exit 0
"
        )
    }

    fn lesson_argument(&self) -> String {
        if self.lesson.folder.is_none() {
            return self.lesson.id.clone();
        }
        let name = Path::new(&self.lesson.file().name).file_name();
        format!(
            "source/course/{}",
            name.unwrap_or_default().to_string_lossy()
        )
    }
}

fn write_zip(file: &mut File, files: &[(String, Vec<u8>)]) -> io::Result<()> {
    let mut zip = ZipWriter::new(file);
    let options = SimpleFileOptions::default().unix_permissions(0o755);
    for (name, contents) in files {
        zip.start_file(name, options)?;
        zip.write_all(contents)?;
    }
    zip.finish()?;
    Ok(())
}
