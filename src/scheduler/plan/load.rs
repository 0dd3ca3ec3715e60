//! What some bookings hold together, for all time.
//!
//! Repeats are never written out: those of one recurrence share one cycle. Seen from a request that itself
//! repeats, the load is the worst that any of its windows could meet, which can only err on the safe side.

use super::booking::Booking;
use super::profile::{Profile, Span};
use super::recurrence::Recurrence;
use crate::scheduler::ids::Millis;
use crate::scheduler::resources::Resources;

/// How many steps the cycles may add to one window between them. A cycle that would add more than its part
/// counts as its peak throughout.
const MAX_STEPS: usize = 30_000;

#[derive(Clone, Debug, Default)]
pub struct Load {
    once: Profile,
    /// The load of each kind of recurrence, from 0 to its period, in local time.
    cycles: Vec<(Recurrence, Profile)>,
}

impl Load {
    pub fn adjust(&mut self, booking: &Booking, is_added: bool) {
        let Some(recurrence) = &booking.recurrence else {
            return booking
                .slots
                .iter()
                .for_each(|slot| self.once.adjust(&slot.span, &slot.amount(), is_added));
        };
        let known = self.cycles.iter().position(|(other, _)| other == recurrence);
        let at = known.unwrap_or(self.cycles.len());
        self.cycles.extend(known.is_none().then(|| (recurrence.clone(), Profile::default())));
        for slot in &booking.slots {
            wrapped(slot.span.clone(), recurrence.period)
                .for_each(|span| self.cycles[at].1.adjust(&span, &slot.amount(), is_added));
        }
        self.cycles.retain(|(_, cycle)| !cycle.is_empty());
    }

    /// How many times the amount changes, each cycle counted once.
    pub fn len(&self) -> usize {
        self.once.len() + self.cycles.iter().map(|(_, cycle)| cycle.len()).sum::<usize>()
    }

    pub fn is_empty(&self) -> bool {
        self.once.is_empty() && self.cycles.is_empty()
    }

    /// The time by which every booking has ended or come round twice, for one who looks from `now`.
    pub fn horizon(&self, now: Millis) -> Millis {
        self.cycles
            .iter()
            .map(|(recurrence, _)| now + 2 * recurrence.period)
            .fold(self.once.end(), Millis::max)
    }

    pub fn during(&self, span: &Span) -> Profile {
        let mut repeats: Vec<(Span, Resources)> = Vec::new();
        for (Recurrence { period, zone }, cycle) in &self.cycles {
            let real =
                |local: Span| zone.real(local.start).max(span.start)..zone.real(local.end).min(span.end);
            repeats.extend(
                self.unrolled(cycle, *period, zone.cover(span.clone()))
                    .into_iter()
                    .map(|(local, level)| (real(local), level)),
            );
        }
        let repeats = repeats.iter().map(|(span, level)| (span.clone(), level));
        Profile::sum(self.once.within(span.clone()).chain(repeats))
    }

    /// The most that `span`, in the recurrence's local time, or any repeat of it meets from `now` on.
    pub fn worst(&self, recurrence: &Recurrence, span: &Span, now: Millis) -> Profile {
        let ahead = now.max(recurrence.zone.real(span.start))..self.once.end();
        let mut parts =
            self.unrolled(&self.once_folded(recurrence, span, ahead), recurrence.period, span.clone());
        for (other, cycle) in &self.cycles {
            if other == recurrence {
                parts.extend(self.unrolled(cycle, recurrence.period, span.clone()));
                continue;
            }
            // Over time, the two periods meet at every multiple of their common divisor.
            let (common, lead) =
                (gcd(recurrence.period, other.period), recurrence.zone.lead_over(&other.zone, now));
            let (shift, slack) =
                (lead.start().rem_euclid(common as i64) as Millis, lead.end().abs_diff(*lead.start()));
            let steps = cycle
                .within(0..other.period)
                .map(|(step, level)| (step.start + shift..step.end + shift + slack, level));
            parts.extend(self.unrolled(&folded(steps, common, span), common, span.clone()));
        }
        Profile::sum(parts.iter().map(|(span, level)| (span.clone(), level)))
    }

    fn once_folded(&self, recurrence: &Recurrence, span: &Span, ahead: Span) -> Profile {
        let steps = recurrence.zone.stretches(ahead).into_iter().flat_map(|(stretch, [of_start, of_end])| {
            self.once.within(stretch).map(move |(real, level)| {
                (real.start.saturating_add_signed(of_start)..real.end.saturating_add_signed(of_end), level)
            })
        });
        folded(steps, recurrence.period, span)
    }

    fn unrolled(&self, cycle: &Profile, period: Millis, span: Span) -> Vec<(Span, Resources)> {
        let turns = span.start / period..span.end.div_ceil(period);
        let added = (turns.end - turns.start).saturating_sub(3).saturating_mul(cycle.len() as u64);
        if added > (MAX_STEPS / self.cycles.len().max(1)) as u64 {
            return vec![(span, cycle.peak(0..period))];
        }
        let each = turns.take_while(|_| !cycle.is_empty()).map(|turn| turn * period).flat_map(|origin| {
            let steps = cycle.within(span.start.saturating_sub(origin)..period.min(span.end - origin));
            steps.map(move |(step, level)| (origin + step.start..origin + step.end, level.clone()))
        });
        each.collect()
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

fn gcd(one: Millis, other: Millis) -> Millis {
    if other == 0 { one } else { gcd(other, one % other) }
}
