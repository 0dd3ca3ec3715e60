//! Colour, where the stream is a terminal. `--color`, `NO_COLOR` and `CLICOLOR_FORCE` say otherwise.

use std::sync::LazyLock;

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};

pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const NOTABLE: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();

pub fn choose(choice: clap::ColorChoice) {
    match choice {
        clap::ColorChoice::Auto => ColorChoice::Auto,
        clap::ColorChoice::Always => ColorChoice::Always,
        clap::ColorChoice::Never => ColorChoice::Never,
    }
    .write_global();
}

/// For standard output.
pub fn paint(style: Style, text: &str) -> String {
    static IS_ON: LazyLock<bool> =
        LazyLock::new(|| AutoStream::choice(&std::io::stdout()) != ColorChoice::Never);
    if *IS_ON { format!("{style}{text}{style:#}") } else { text.into() }
}

/// Of a phase or a state.
pub fn of_state(word: &str) -> Style {
    match word {
        "Running" | "Ready" | "Active" => GOOD,
        "Pending" | "Accepted" | "Waiting" | "Starting" | "Draining" | "Stopped" | "Cordoned" | "OnTrial" => {
            NOTABLE
        }
        "Failed" | "Killed" | "NotReady" | "Quarantined" | "Refused" | "Incomplete" => BAD,
        _ => Style::new(),
    }
}

/// Of one cell of a queue's bar.
pub fn of_mark(mark: char) -> Style {
    match mark {
        '#' | '=' => GOOD,
        '+' => NOTABLE,
        '.' => FAINT,
        _ => Style::new(),
    }
}

pub fn error(text: &str) {
    complain(BAD, "error", text);
}

pub fn warning(text: &str) {
    complain(NOTABLE, "warning", text);
}

fn complain(style: Style, label: &str, text: &str) {
    let style = style.bold();
    anstream::eprintln!("{style}{label}:{style:#} {}", super::table::printable(text));
}
