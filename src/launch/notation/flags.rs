//! Parses the flags that each replace one part of a launch, such as `--block 16x16` and `--set n=500`.

use super::error::NotationError;
use super::parse::{parse_dim, parse_launch};
use super::syntax::{ArgumentSyntax, SpannedDim};
use crate::lang::Unit;
use crate::lang::token::span_of;

const TIMES_SIGNS: [char; 3] = ['x', 'X', '×'];

/// Parses the text of `--grid`, `--block` or `--global`.
pub fn parse_size_flag(
    flag: &'static str,
    text: &str,
    unit: &mut Unit,
) -> Result<SpannedDim, NotationError> {
    let tokens = unit.add_text(flag, &times_to_commas(text));
    let span = span_of(&tokens).ok_or(NotationError::EmptyFlag(flag))?;
    parse_dim(&tokens, span, unit)
}

/// Turns `16x16` into `16,16`. An `x` in a name or a hexadecimal number stays.
fn times_to_commas(text: &str) -> String {
    let is_product = text
        .chars()
        .all(|c| c.is_ascii_digit() || c == ' ' || TIMES_SIGNS.contains(&c));
    if is_product && !text.starts_with("0x") {
        text.replace(TIMES_SIGNS, ",")
    } else {
        text.into()
    }
}

/// The parameter that `--set name=value` is for.
pub fn setting_name(setting: &str) -> &str {
    let name = setting.split_once('=').map_or(setting, |(name, _)| name);
    name.trim()
}

/// Parses the text of `--set`, as the first argument of a launch.
pub fn parse_setting(
    setting: &str,
    unit: &mut Unit,
) -> Result<Option<ArgumentSyntax>, NotationError> {
    let tokens = unit.add_text("--set", &format!("kernel({setting})"));
    let launch = parse_launch(&tokens, unit)?;
    Ok(launch.arguments.into_iter().next())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_x_separates_sizes_only_between_plain_numbers() {
        assert_eq!(times_to_commas("16x16"), "16,16");
        assert_eq!(times_to_commas("8 × 8 X 4"), "8 , 8 , 4");
        assert_eq!(times_to_commas("0x10"), "0x10");
        assert_eq!(times_to_commas("MAX"), "MAX");
    }
}
