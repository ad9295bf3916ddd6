//! The flag that writes buffers to files.

use std::path::PathBuf;

use super::results::ResultOptions;
use crate::cli::output;
use crate::cli::overwrite::OutputKind;
use crate::engine::Run;
use crate::launch::SaveFormat;
use crate::source::{Error, Result, list};

#[derive(clap::Args)]
pub struct SaveOptions {
    /// Write a buffer to a .npy, .csv or .png file afterwards, as in c=c.npy; may be repeated
    #[arg(long, value_name = "NAME=FILE", help_heading = ResultOptions::HEADING)]
    #[arg(value_parser = parse_target)]
    save: Vec<SaveTarget>,
}

#[derive(Clone)]
struct SaveTarget {
    buffer: String,
    path: PathBuf,
    format: SaveFormat,
}

fn parse_target(text: &str) -> Result<SaveTarget, &'static str> {
    let (buffer, path) = text
        .split_once('=')
        .ok_or("write a buffer's name and a file's, as in c=c.npy")?;
    let path = PathBuf::from(path.trim());
    let format = SaveFormat::of(&path).ok_or("end the file's name in .npy, .csv or .png")?;
    Ok(SaveTarget {
        buffer: buffer.trim().into(),
        path,
        format,
    })
}

impl SaveOptions {
    /// Refuses, before the run, a file that holds something else.
    pub fn check_files(&self) -> Result<()> {
        for target in &self.save {
            let kind = match target.format {
                SaveFormat::Npy => OutputKind::Npy,
                SaveFormat::Csv => OutputKind::Numbers,
                SaveFormat::Png => OutputKind::Png,
            };
            kind.check(&target.path)?;
        }
        Ok(())
    }

    /// A run that stopped early saves nothing, so that half a result never replaces a whole one.
    pub fn save(&self, run: &Run) -> Result<()> {
        if !self.save.is_empty() && !run.has_ended() {
            output::note("The kernel did not run to its end, so nothing was saved.");
            return Ok(());
        }
        let buffers = &run.plan.buffers;
        for target in &self.save {
            let Some(id) = buffers.iter().position(|each| each.name == target.buffer) else {
                let shown = buffers.iter().filter(|buffer| buffer.shown);
                let names = list(shown.map(|buffer| format!("`{}`", buffer.name)));
                return Err(Error::new(
                    format!("there is no buffer named `{}` to save", target.buffer),
                    format!("name one of the launch's buffers: {names}"),
                ));
            };
            buffers[id].save(&run.results[id], &target.path, target.format)?;
        }
        Ok(())
    }
}
