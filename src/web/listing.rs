//! Filters, sorts and pages a list as its address says.

use std::cell::LazyCell;
use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

use alphanumeric_sort::compare_str;
use serde::{Deserialize, Serialize};

use crate::report::Located;

const PAGE_SIZE: usize = 100;

/// The query of a page's address. What is empty is not asked for.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Search {
    /// Words that must all be somewhere in a row.
    q: String,
    pub page: usize,
    /// A column, after a `-` if the greatest come first.
    sort: String,
    /// Exact values, by the name of their filter.
    #[serde(skip)]
    pub filters: BTreeMap<String, String>,
}

/// What a row is sorted by. A row without a value comes last either way.
pub enum SortKey {
    Number(f64),
    Text(String),
}

pub trait Listed {
    /// The exact filters that the list has.
    const FILTERS: &[&str];

    /// What a search looks in.
    fn text(&self) -> String;

    /// Each value of the filter that finds this row.
    fn values(&self, filter: &str) -> Vec<String>;

    fn sort_key(&self, column: &str) -> Option<SortKey>;
}

#[derive(Serialize)]
pub struct Found<T> {
    pub total: usize,
    pub page: usize,
    pub pages: usize,
    /// What each filter could be set to.
    pub choices: BTreeMap<&'static str, BTreeSet<String>>,
    #[serde(skip)]
    pub rows: Vec<Located<T>>,
}

impl Search {
    pub fn filter(&self, name: &str) -> Option<&str> {
        self.filters.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub fn find<T: Listed>(&self, mut rows: Vec<Located<T>>) -> Found<T> {
        let filters = || T::FILTERS.iter().copied().chain(["cluster"]);
        let choices =
            filters().map(|name| (name, rows.iter().flat_map(|row| values(row, name)).collect())).collect();
        let words = self.q.to_lowercase();
        rows.retain(|each| {
            let cluster = each.cluster.as_deref().unwrap_or_default();
            let text = LazyCell::new(|| format!("{} {cluster}", each.row.text()).to_lowercase());
            let passes = |name| {
                self.filter(name).is_none_or(|wanted| values(each, name).iter().any(|own| own == wanted))
            };
            filters().all(passes) && words.split_whitespace().all(|word| text.contains(word))
        });
        let (total, pages) = (rows.len(), rows.len().div_ceil(PAGE_SIZE).max(1));
        let page = self.page.min(pages - 1);
        let rows = self.sorted(rows).skip(page * PAGE_SIZE).take(PAGE_SIZE).collect();
        Found { total, page, pages, choices, rows }
    }

    fn sorted<T: Listed>(&self, rows: Vec<Located<T>>) -> impl Iterator<Item = Located<T>> {
        let column = self.sort.trim_start_matches('-');
        let key = |each: &Located<T>| match column {
            "cluster" => each.cluster.as_deref().and_then(SortKey::text),
            _ => each.row.sort_key(column),
        };
        let mut keyed: Vec<(Option<SortKey>, Located<T>)> =
            rows.into_iter().map(|each| (key(&each), each)).collect();
        keyed.sort_by(|(one, _), (other, _)| match (one, other) {
            (Some(one), Some(other)) if column == self.sort => one.compare(other),
            (Some(one), Some(other)) => other.compare(one),
            _ => one.is_none().cmp(&other.is_none()),
        });
        keyed.into_iter().map(|(_, each)| each)
    }
}

fn values<T: Listed>(each: &Located<T>, filter: &str) -> Vec<String> {
    let mut values = match filter {
        "cluster" => each.cluster.iter().map(ToString::to_string).collect(),
        _ => each.row.values(filter),
    };
    values.retain(|value| !value.is_empty());
    values
}

impl SortKey {
    pub fn text(text: &str) -> Option<Self> {
        (!text.is_empty()).then(|| Self::Text(text.into()))
    }

    pub fn number(number: impl Into<f64>) -> Option<Self> {
        Some(Self::Number(number.into()))
    }

    fn compare(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Number(one), Self::Number(other)) => one.total_cmp(other),
            (Self::Text(one), Self::Text(other)) => compare_str(one, other),
            _ => Ordering::Equal,
        }
    }
}
