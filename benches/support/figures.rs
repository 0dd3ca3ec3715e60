//! Measurements, each taken several times.

use std::fmt;

/// Shown as the median of each, with the least and the most.
#[derive(Default)]
pub struct Figures(Vec<(String, Vec<f64>)>);

impl Figures {
    /// Prints it at once too, since a benchmark takes minutes.
    pub fn add(&mut self, name: impl Into<String>, value: f64) {
        let name: String = name.into();
        eprintln!("  .. {name}: {}", rounded(value));
        match self.0.iter_mut().find(|(known, _)| *known == name) {
            Some((_, values)) => values.push(value),
            None => self.0.push((name, vec![value])),
        }
    }
}

impl fmt::Display for Figures {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for (name, values) in &self.0 {
            let [least, median, most] = [0, 50, 100].map(|percent| rounded(percentile(values, percent)));
            writeln!(out, "{name}: {median} ({least} to {most}; {} runs)", values.len())?;
        }
        Ok(())
    }
}

pub fn percentile(values: &[f64], percent: usize) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[(sorted.len() * percent).div_ceil(100).saturating_sub(1)]
}

/// To three figures, or to a whole number.
fn rounded(value: f64) -> String {
    let decimals = [100.0, 10.0, 1.0].iter().take_while(|bound| value.abs() < **bound).count();
    format!("{value:.decimals$}")
}
