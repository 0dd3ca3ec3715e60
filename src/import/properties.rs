//! Hadoop's keys, read as Hadoop reads them, with a record of which have been.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::RangeInclusive;

use anyhow::{Result, anyhow, bail};

pub const PREFIX: &str = "yarn.scheduler.capacity.";

/// In one value, as in Hadoop.
const MAX_SUBSTITUTIONS: usize = 20;

#[derive(Debug, Default)]
pub struct Properties {
    entries: BTreeMap<String, Entry>,
    notes: RefCell<BTreeSet<Note>>,
}

#[derive(Debug)]
struct Entry {
    value: String,
    is_final: bool,
    is_read: Cell<bool>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Note {
    pub key: String,
    pub text: String,
}

/// A key that is set.
pub struct Setting<'a> {
    properties: &'a Properties,
    key: &'a str,
    /// Not trimmed, since the blanks in an access list have meaning.
    pub value: String,
}

impl Properties {
    /// An empty value is skipped, and so clears nothing.
    pub(super) fn set(&mut self, key: &str, value: &str, is_final: bool) {
        match self.entries.get(key) {
            _ if value.is_empty() => return,
            Some(first) if first.value == value => {}
            Some(first) if first.is_final => {
                return self.note(key, "set again after a final value, which stands");
            }
            Some(_) => self.note(key, "set more than once; the last value stands"),
            None => {}
        }
        let is_final = is_final || self.entries.get(key).is_some_and(|first| first.is_final);
        self.entries.insert(key.into(), Entry { value: value.into(), is_final, is_read: false.into() });
    }

    pub(super) fn assume(&mut self, key: String, value: &str) {
        self.entries.entry(key).or_insert(Entry {
            value: value.into(),
            is_final: false,
            is_read: true.into(),
        });
    }

    pub(super) fn get(&self, key: &str) -> Option<Setting<'_>> {
        let (key, entry) = self.entries.get_key_value(key)?;
        entry.is_read.set(true);
        let mut value = entry.value.clone();
        for _ in 0..MAX_SUBSTITUTIONS {
            let Some(name) = variable_in(&value).filter(|name| self.entries.contains_key(*name)) else {
                break;
            };
            self.entries[name].is_read.set(true);
            value = value.replacen(&format!("${{{name}}}"), &self.entries[name].value, 1);
        }
        Some(Setting { properties: self, key, value })
    }

    /// One of the scheduler's own keys.
    pub(super) fn own(&self, name: &str) -> Option<Setting<'_>> {
        self.get(&format!("{PREFIX}{name}"))
    }

    /// What stands between `before` and `after` in the keys that have both.
    pub(super) fn between<'a>(&'a self, before: &'a str, after: &'a str) -> impl Iterator<Item = &'a str> {
        let below =
            self.entries.range(before.to_owned()..).map_while(move |(key, _)| key.strip_prefix(before));
        below.filter_map(move |rest| rest.strip_suffix(after))
    }

    pub(super) fn unread(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().filter(|(_, entry)| !entry.is_read.get()).map(|(key, _)| key.as_str())
    }

    pub(super) fn note(&self, key: &str, text: impl Into<String>) {
        self.notes.borrow_mut().insert(Note { key: key.into(), text: text.into() });
    }

    pub(super) fn into_notes(self) -> Vec<Note> {
        self.notes.into_inner().into_iter().collect()
    }
}

fn variable_in(value: &str) -> Option<&str> {
    Some(value.split_once("${")?.1.split_once('}')?.0)
}

impl Setting<'_> {
    pub fn note(&self, text: impl Into<String>) {
        self.properties.note(self.key, text);
    }

    pub fn error(&self, text: impl fmt::Display) -> anyhow::Error {
        anyhow!("{}: {text}", self.key.escape_debug())
    }

    /// An error that says what the value should have been.
    pub fn is_not(&self, kind: &str) -> anyhow::Error {
        self.text().err().unwrap_or_else(|| self.error(format!("must be {kind}, not {:?}", self.value)))
    }

    pub fn text(&self) -> Result<&str> {
        if let Some(name) = variable_in(&self.value) {
            bail!(
                self.error(format!("no key gives ${{{}}} a value. Write the value out", name.escape_debug()))
            );
        }
        Ok(self.value.trim())
    }

    pub fn list(&self) -> Result<Vec<&str>> {
        Ok(items(self.text()?).collect())
    }

    pub fn number(&self, range: RangeInclusive<f64>) -> Result<f64> {
        let kind = || format!("a number from {} to {}", range.start(), range.end());
        self.text()?.parse().ok().filter(|number| range.contains(number)).ok_or_else(|| self.is_not(&kind()))
    }

    pub fn whole(&self) -> Result<i64> {
        self.text()?.parse().map_err(|_| self.is_not("a whole number"))
    }

    pub fn flag(&self) -> Result<bool> {
        self.text()?.to_lowercase().parse().map_err(|_| self.is_not("true or false"))
    }
}

pub fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim).filter(|item| !item.is_empty())
}

/// Readers for a key that may be unset.
pub trait Optional {
    fn number(&self, range: RangeInclusive<f64>) -> Result<Option<f64>>;
    fn whole(&self) -> Result<Option<i64>>;
    fn at_least(&self, least: i64) -> Result<Option<i64>>;
    fn flag(&self) -> Result<Option<bool>>;
}

impl Optional for Option<Setting<'_>> {
    fn number(&self, range: RangeInclusive<f64>) -> Result<Option<f64>> {
        self.as_ref().map(|setting| setting.number(range)).transpose()
    }

    fn whole(&self) -> Result<Option<i64>> {
        self.as_ref().map(Setting::whole).transpose()
    }

    fn at_least(&self, least: i64) -> Result<Option<i64>> {
        match self.as_ref().zip(self.whole()?) {
            Some((setting, count)) if count < least => Err(setting.is_not(&format!("at least {least}"))),
            found => Ok(found.map(|(_, count)| count)),
        }
    }

    fn flag(&self) -> Result<Option<bool>> {
        self.as_ref().map(Setting::flag).transpose()
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = format!("{}: {}", self.key, self.text);
        f.write_str(&line.replace(char::is_control, " "))
    }
}
