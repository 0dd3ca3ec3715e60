//! What some bookings hold together, for all time.
//!
//! Repeats are never written out: those of one rhythm share one cycle. Seen from a request that itself
//! repeats, the load is the worst that any of its windows could meet, which can only err on the safe side.

use super::booking::Booking;
use super::profile::{Profile, Span};
use super::rhythm::Rhythm;
use crate::scheduler::{Millis, Resources};

/// The cycles share this many. One whose repeats would add more to a long window counts as its peak throughout.
const MAX_STEPS: usize = 30_000;

#[derive(Clone, Debug, Default)]
pub struct Load {
    once: Profile,
    /// Each from 0 to its period, in local time.
    cycles: Vec<(Rhythm, Profile)>,
}

impl Load {
    pub fn adjust(&mut self, booking: &Booking, is_added: bool) {
        let Some(rhythm) = &booking.rhythm else {
            return booking
                .slots
                .iter()
                .for_each(|slot| self.once.adjust(&slot.span, &slot.amount(), is_added));
        };
        let known = self.cycles.iter().position(|(other, _)| other == rhythm);
        let at = known.unwrap_or(self.cycles.len());
        self.cycles.extend(known.is_none().then(|| (rhythm.clone(), Profile::default())));
        for slot in &booking.slots {
            wrapped(slot.span.clone(), rhythm.period)
                .for_each(|span| self.cycles[at].1.adjust(&span, &slot.amount(), is_added));
        }
        self.cycles.retain(|(_, cycle)| !cycle.is_empty());
    }

    pub fn is_empty(&self) -> bool {
        self.once.is_empty() && self.cycles.is_empty()
    }

    /// The time by which every booking has ended or come round twice, for one who looks from `now`.
    pub fn horizon(&self, now: Millis) -> Millis {
        self.cycles.iter().map(|(rhythm, _)| now + 2 * rhythm.period).fold(self.once.end(), Millis::max)
    }

    pub fn during(&self, span: &Span) -> Profile {
        let peaks = self.peaks();
        let repeats = self.cycles.iter().zip(&peaks).flat_map(|((Rhythm { period, zone }, cycle), peak)| {
            let steps = unrolled(cycle, peak, *period, zone.cover(span.clone()), self.cycles.len());
            steps.into_iter().map(|(local, level)| {
                (zone.real(local.start).max(span.start)..zone.real(local.end).min(span.end), level)
            })
        });
        Profile::sum(self.once.within(span.clone()).chain(repeats))
    }

    /// The most that `span`, in the rhythm's local time, or any repeat of it meets from `now` on.
    pub fn worst(&self, rhythm: &Rhythm, span: &Span, now: Millis) -> Profile {
        let ahead = self.once.within(now.max(rhythm.zone.real(span.start))..Millis::MAX);
        let mut folds = vec![(
            rhythm.period,
            folded(ahead.map(|(real, level)| (rhythm.zone.cover(real), level)), rhythm.period, span),
        )];
        let own =
            self.cycles.iter().find(|(other, _)| other == rhythm).map(|(_, cycle)| (rhythm.period, cycle));
        for (other, cycle) in self.cycles.iter().filter(|(other, _)| other != rhythm) {
            // Over time, the two periods meet at every multiple of their common divisor.
            let (common, lead) = (gcd(rhythm.period, other.period), rhythm.zone.lead_over(&other.zone, now));
            let (shift, slack) =
                (lead.start().rem_euclid(common as i64) as Millis, lead.end().abs_diff(*lead.start()));
            let steps = cycle
                .within(0..other.period)
                .map(|(step, level)| (step.start + shift..step.end + shift + slack, level));
            folds.push((common, folded(steps, common, span)));
        }
        let cycles: Vec<(Millis, &Profile, Resources)> =
            (folds.iter().map(|(period, fold)| (*period, fold)).chain(own))
                .map(|(period, cycle)| (period, cycle, cycle.peak(0..period)))
                .collect();
        Profile::sum(cycles.iter().flat_map(|(period, cycle, peak)| {
            unrolled(cycle, peak, *period, span.clone(), self.cycles.len())
        }))
    }

    fn peaks(&self) -> Vec<Resources> {
        self.cycles.iter().map(|(rhythm, cycle)| cycle.peak(0..rhythm.period)).collect()
    }
}

/// Where a span falls in a cycle: in one piece, or in two.
fn wrapped(span: Span, period: Millis) -> impl Iterator<Item = Span> {
    let (start, length) = (span.start % period, (span.end - span.start).min(period));
    [start..period.min(start + length), 0..(start + length).saturating_sub(period)]
        .into_iter()
        .filter(|piece| !piece.is_empty())
}

/// The cycle of the largest steps. It is right only where `wanted` falls.
fn folded<'a>(steps: impl Iterator<Item = (Span, &'a Resources)>, period: Millis, wanted: &Span) -> Profile {
    let wanted: Vec<Span> = wrapped(wanted.clone(), period).collect();
    let pieces = steps.flat_map(|(span, level)| wrapped(span, period).map(move |piece| (piece, level)));
    Profile::envelope(
        pieces
            .filter(|(piece, _)| wanted.iter().any(|part| part.start < piece.end && piece.start < part.end)),
    )
}

fn unrolled<'a>(
    cycle: &'a Profile,
    peak: &'a Resources,
    period: Millis,
    span: Span,
    cycles: usize,
) -> Vec<(Span, &'a Resources)> {
    let turns = span.start / period..span.end.div_ceil(period);
    if (turns.end - turns.start).saturating_sub(3).saturating_mul(cycle.len() as u64)
        > (MAX_STEPS / cycles.max(1)) as u64
    {
        return vec![(span, peak)];
    }
    let each = turns.filter(|_| !cycle.is_empty()).map(|turn| turn * period).flat_map(|origin| {
        let steps = cycle.within(span.start.saturating_sub(origin)..period.min(span.end - origin));
        steps.map(move |(step, level)| (origin + step.start..origin + step.end, level))
    });
    each.collect()
}

fn gcd(one: Millis, other: Millis) -> Millis {
    if other == 0 { one } else { gcd(other, one % other) }
}
