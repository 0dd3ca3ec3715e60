//! `-o` and `--watch`.

use std::io::{IsTerminal, Write};
use std::time::Duration;

use anyhow::Result;
use serde::Serialize;

use super::hub::warn_of;
use crate::cli::colour::warning;
use crate::report::{Fleet, Heartbeats, Silence};
use crate::yaml;

/// Changes that come closer together than this are shown as one.
const PACE: Duration = Duration::from_millis(250);
const LOOK_FOR_SILENCE: Duration = Duration::from_secs(1);
const CLEAR_SCREEN: &str = "\x1b[H\x1b[2J";

#[derive(clap::Args)]
pub struct Output {
    /// The form to print in
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Format>,
    /// Print it again whenever it changes
    #[arg(short, long)]
    watch: bool,
    /// Given a hub, fail if a member does not answer
    #[arg(long)]
    pub strict: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Json,
    Yaml,
    Wide,
}

pub fn render<T: Serialize>(
    format: Option<Format>,
    value: &T,
    text: impl Fn(&T) -> String,
) -> Result<String> {
    Ok(match format {
        Some(Format::Json) => serde_json::to_string_pretty(value)? + "\n",
        Some(Format::Yaml) => yaml::manifest(&serde_json::to_value(value)?),
        _ => text(value),
    })
}

impl Output {
    /// The columns of `narrow`, and with `-o wide` those of `more`.
    pub fn heading(&self, narrow: &str, more: &str) -> String {
        if self.output == Some(Format::Wide) { format!("{narrow} {more}") } else { narrow.into() }
    }

    /// For what cannot change.
    pub fn show_once<T: Serialize>(&self, value: &T, text: impl Fn(&T) -> String) -> Result<()> {
        Ok(crate::cli::print(&render(self.output, value, text)?)?)
    }

    pub async fn show<T: Serialize>(
        &self,
        mut fleet: Fleet,
        view: impl Fn(&Fleet) -> Result<T>,
        text: impl Fn(&T) -> String,
    ) -> Result<()> {
        let mut silent = fleet.silent();
        warn_of(&silent, self.strict)?;
        let mut shown = render(self.output, &view(&fleet)?, &text)?;
        crate::cli::print(&shown)?;
        let warn = |silence: &Silence| warning(&silence.to_string());
        if !self.watch {
            fleet.silent_leaders().await.iter().for_each(warn);
            return Ok(());
        }
        let is_text = matches!(self.output, None | Some(Format::Wide));
        let gap = if !is_text {
            ""
        } else if std::io::stdout().is_terminal() {
            CLEAR_SCREEN
        } else {
            "\n"
        };
        let mut feed = fleet.follow();
        let (heartbeats, mut silences) = (Heartbeats::of(&fleet), Vec::new());
        loop {
            let change = tokio::time::timeout(LOOK_FOR_SILENCE, feed.next()).await;
            let earlier = std::mem::replace(&mut silences, heartbeats.silences(&fleet));
            silences.iter().filter(|silence| !earlier.contains(silence)).for_each(warn);
            let Ok(change) = change else { continue };
            fleet.apply(change);
            let pause = async {
                loop {
                    fleet.apply(feed.next().await);
                }
            };
            let _: Result<(), _> = tokio::time::timeout(PACE, pause).await;
            let next = render(self.output, &view(&fleet)?, &text)?;
            // A reader that has gone ends the watch.
            if next != shown && write!(std::io::stdout(), "{gap}{next}").is_err() {
                return Ok(());
            }
            if std::mem::replace(&mut silent, fleet.silent()) != silent || next != shown {
                warn_of(&silent, self.strict)?;
            }
            shown = next;
        }
    }
}
