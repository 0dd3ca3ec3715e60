//! Seeded choices, in a form that can stand inside `json!`.

use std::cell::RefCell;
use std::ops::RangeInclusive;

use fastrand::Rng;
use serde_json::Value;

pub struct Dice(RefCell<Rng>);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(Rng::with_seed(seed).into())
    }

    pub fn number(&self, range: RangeInclusive<u32>) -> u32 {
        self.0.borrow_mut().u32(range)
    }

    pub fn chance(&self, percent: u32) -> bool {
        self.number(1..=100) <= percent
    }

    pub fn pick<T: Clone>(&self, options: &[T]) -> T {
        options[self.number(1..=options.len() as u32) as usize - 1].clone()
    }

    /// Different ones.
    pub fn some<T: Clone>(&self, count: RangeInclusive<u32>, options: &[T]) -> Vec<T> {
        let mut options = options.to_vec();
        self.0.borrow_mut().shuffle(&mut options);
        options.truncate(self.number(count) as usize);
        options
    }

    /// Otherwise null.
    pub fn maybe(&self, percent: u32, value: impl Into<Value>) -> Value {
        if self.chance(percent) { value.into() } else { Value::Null }
    }

    pub fn several(&self, count: RangeInclusive<u32>, make: impl Fn() -> Value) -> Vec<Value> {
        (0..self.number(count)).map(|_| make()).collect()
    }
}

/// The API server would read a null label or quantity as an empty one.
pub fn without_nulls(value: Value) -> Value {
    match value {
        Value::Object(fields) => {
            let set = fields.into_iter().filter(|(_, value)| !value.is_null());
            set.map(|(name, value)| (name, without_nulls(value))).collect()
        }
        Value::Array(items) => items.into_iter().filter(|item| !item.is_null()).map(without_nulls).collect(),
        other => other,
    }
}
