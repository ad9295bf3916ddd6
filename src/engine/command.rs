//! Writes a job as the command line that runs it again.

use super::job::Job;
use crate::lang::token::lex;
use crate::launch::{code_of, has_main};
use crate::sim::{Limits, Schedule};

/// Quotes a word for a shell, if it needs that.
pub fn shell_quoted(word: &str) -> String {
    shlex::try_quote(word).map_or(word.into(), Into::into)
}

struct CommandLine(String);

impl CommandLine {
    fn flag(&mut self, flag: &str, value: impl ToString) {
        self.0 += &format!(" {flag} {}", shell_quoted(&value.to_string()));
    }

    /// Gives the flag once for each value, which for an `Option` is once or not at all.
    fn flags(&mut self, flag: &str, values: impl IntoIterator<Item = impl ToString>) {
        for value in values {
            self.flag(flag, value);
        }
    }
}

impl Job {
    /// The command that runs the whole program, if the file is one.
    pub(super) fn exec_command(&self) -> Option<String> {
        let (input, container) = code_of(&self.input).ok()?;
        let is_program = container.is_none()
            && self.request.replay.is_none()
            && has_main(&lex(&input.text, 0, 0));
        let is_named = !self.path.is_empty() && self.path != "-";
        let file = if is_named {
            shell_quoted(&self.path).to_string()
        } else {
            "FILE".into()
        };
        is_program.then(|| format!("warpscope exec {file}"))
    }

    /// The command line that simulates this job with `verb`, such as `run` or `check`.
    pub fn command(&self, verb: &str) -> String {
        let request = &self.request;
        let file = if self.path.is_empty() {
            &self.input.name
        } else {
            &self.path
        };
        let mut line = CommandLine(format!("warpscope {verb} {}", shell_quoted(file)));
        line.flags("-D", &self.input.defines);
        for folder in &self.input.include_folders {
            line.flag("-I", folder.display());
        }
        line.flags("--launch", &request.launches);
        line.flags("--set", &request.settings);
        // A `.sim` file names its kernel itself.
        if request.sim_file.is_none() {
            line.flags("--kernel", &request.kernel);
        }
        line.flags("--grid", &request.grid);
        line.flags("--block", &request.block);
        line.flags("--global", &request.global);
        if request.input_seed != 0 {
            line.flag("--input-seed", request.input_seed);
        }
        line.flags("--arch", &request.arch);
        line.flags("--warp-size", request.warp_size);
        line.flags("--sms", request.multiprocessors);
        line.flags("--registers", request.registers);
        if self.limits.max_steps != Limits::DEFAULT_STEPS {
            line.flag("--max-steps", self.limits.max_steps);
        }
        if self.schedule != Schedule::InOrder {
            line.flag("--schedule", &self.schedule);
        }
        line.0
    }
}
