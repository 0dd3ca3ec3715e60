//! The query of a request, and YARN's words for an application's state.

use std::ops::Range;

use axum::extract::FromRequestParts;
use http::request::Parts;
use strum::IntoEnumIterator;

use crate::history::{Second, State};
use crate::server::error::{Answer, Refusal};

pub const STATES: [&str; 8] =
    ["NEW", "NEW_SAVING", "SUBMITTED", "ACCEPTED", "RUNNING", "FINISHED", "FAILED", "KILLED"];
const FINAL_STATUSES: [&str; 5] = ["UNDEFINED", "SUCCEEDED", "FAILED", "KILLED", "ENDED"];
const MOST_VALUES: usize = 100;

/// A name may be given more than once.
pub struct Parameters(Vec<(String, String)>);

/// YARN's state and final status. It has ACCEPTED for all that waits in a queue.
pub fn in_yarn(state: State) -> (&'static str, &'static str) {
    match state {
        State::Pending | State::Accepted => ("ACCEPTED", "UNDEFINED"),
        State::Running => ("RUNNING", "UNDEFINED"),
        State::Succeeded => ("FINISHED", "SUCCEEDED"),
        State::Failed => ("FAILED", "FAILED"),
        State::Killed | State::Deleted => ("KILLED", "KILLED"),
        State::Incomplete => ("FINISHED", "UNDEFINED"),
    }
}

impl<S: Sync> FromRequestParts<S> for Parameters {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Answer<Self> {
        let query = parts.uri.query().unwrap_or_default();
        Ok(Self(
            form_urlencoded::parse(query.as_bytes())
                .into_owned()
                .filter(|(_, value)| !value.is_empty())
                .collect(),
        ))
    }
}

impl Parameters {
    pub fn one(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(own, _)| own == name).map(|(_, value)| value.as_str())
    }

    /// In lower case, and split at commas.
    pub fn many(&self, name: &str) -> Answer<Vec<String>> {
        let values = self.0.iter().filter(|(own, _)| own == name).flat_map(|(_, list)| list.split(','));
        let values: Vec<String> =
            values.map(|value| value.trim().to_lowercase()).filter(|value| !value.is_empty()).collect();
        if values.len() > MOST_VALUES {
            Err(Refusal::bad(format!("{name} may have {MOST_VALUES} values")))
        } else {
            Ok(values)
        }
    }

    /// Those of `choices` that are named.
    pub fn among(&self, name: &str, choices: &[&'static str]) -> Answer<Vec<&'static str>> {
        let choice = |value: &String| {
            let found = choices.iter().find(|choice| choice.eq_ignore_ascii_case(value)).copied();
            found.ok_or_else(|| Refusal::bad(format!("{name} must be among {}", choices.join(", "))))
        };
        self.many(name)?.iter().map(choice).collect()
    }

    pub fn number(&self, name: &str) -> Answer<Option<i64>> {
        let number = |text: &str| text.parse().ok().filter(|number| *number >= 0);
        let read = |text: &str| {
            number(text)
                .ok_or_else(|| Refusal::bad(format!("{name} must be a whole number, and not negative")))
        };
        self.one(name).map(read).transpose()
    }

    /// The seconds that lie between `NAMEBegin` and `NAMEEnd`, which are in milliseconds and both included.
    pub fn times(&self, name: &str) -> Answer<Option<Range<Second>>> {
        let (begin, end) = (self.number(&format!("{name}Begin"))?, self.number(&format!("{name}End"))?);
        let (first, last) = (begin.unwrap_or(0), end.unwrap_or(i64::MAX));
        if first > last {
            return Err(Refusal::bad(format!("{name}End must be greater than {name}Begin")));
        }
        Ok(begin.or(end).map(|_| first.saturating_add(999) / 1000..last / 1000 + 1))
    }

    /// Those that `state`, `states` and `finalStatus` all allow.
    pub fn states(&self) -> Answer<Vec<State>> {
        let states = [self.among("state", &STATES)?, self.among("states", &STATES)?].concat();
        let statuses = self.among("finalStatus", &FINAL_STATUSES)?;
        let allows = |named: &[&str], own: &str| named.is_empty() || named.contains(&own);
        Ok(State::iter()
            .filter(|state| allows(&states, in_yarn(*state).0) && allows(&statuses, in_yarn(*state).1))
            .collect())
    }
}
