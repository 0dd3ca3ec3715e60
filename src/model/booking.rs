//! Between a Reservation and the plan's terms: its spec as a request, and its booking as a record.

use super::settings::fixed;
use super::{Reason, ReasonCode, Stored, bounded, millis, quantity};
use crate::api::{self, BookedSlot, BookingRecord, Duration, StageOrder};
use crate::scheduler::plan::{
    Booking, BookingRequest, DAY, Order, Recurrence, Stage, Terms, TimeSlot, YEAR, Zone,
};
use crate::scheduler::{Millis, Resource, Resources};

pub type StoredReservation = Stored<api::ReservationSpec, api::ReservationStatus>;

impl StoredReservation {
    pub fn user(&self) -> &str {
        self.spec.user.as_deref().unwrap_or(&self.meta.key.namespace)
    }

    /// A container is booked at least `minimum`, as it will be charged.
    pub(crate) fn request(&self, minimum: &Resources, now: Millis) -> Result<BookingRequest, Reason> {
        let spec = &self.spec;
        let window = millis(&spec.arrival).next_multiple_of(1000)..millis(&spec.deadline) / 1000 * 1000;
        let order = match spec.order {
            StageOrder::All => Order::All,
            StageOrder::Any => Order::Any,
            StageOrder::Ordered => Order::Ordered,
            StageOrder::OrderedNoGap => Order::OrderedNoGap,
        };
        let stages = spec
            .stages
            .iter()
            .enumerate()
            .map(|(at, own)| stage(at, own, minimum))
            .collect::<Result<_, _>>()?;
        let recurrence =
            spec.repeat_every.map(|period| recurrence(period, spec.time_zone.as_deref())).transpose()?;
        let request = BookingRequest { user: self.user().into(), window, recurrence, order, stages };
        check_window(&request, now).map(|()| request)
    }

    /// `None` if the record cannot be made sense of, which none that Bobbin wrote can cause.
    pub fn booking(&self, record: &BookingRecord) -> Option<Booking> {
        let slot = |own: &BookedSlot| {
            let [start, length] =
                [own.start_seconds, own.duration_seconds].map(|seconds| seconds.min(1 << 40) * 1000);
            let size = with_pod_slot(bounded(record.sizes.get(own.stage as usize)?));
            Some(TimeSlot { span: start..start + length, stage: own.stage as usize, count: own.count, size })
        };
        let recurrence = record
            .repeat_every
            .map(|period| recurrence(period, record.time_zone.as_deref()))
            .transpose()
            .ok()?;
        let slots: Vec<TimeSlot> = record.slots.iter().map(slot).collect::<Option<_>>()?;
        (!slots.is_empty()).then(|| Booking { user: self.user().into(), recurrence, slots })
    }

    /// The record's booking, unless that has given way.
    pub fn in_force(&self, record: Option<&BookingRecord>) -> Option<Booking> {
        self.booking(record.filter(|record| !record.gave_way)?)
    }

    /// The record of a new booking. Its `sequence` is left for the caller to set.
    pub(crate) fn record(
        &self,
        request: &BookingRequest,
        booking: &Booking,
        queue: &str,
        partition: &str,
    ) -> BookingRecord {
        let size = |stage: &Stage| {
            stage
                .size
                .iter()
                .filter(|(resource, _)| *resource != Resource::Pods)
                .map(|(resource, amount)| (resource.name().into(), quantity(&resource, amount)))
                .collect()
        };
        let slot = |TimeSlot { span, stage, count, .. }: &TimeSlot| BookedSlot {
            start_seconds: span.start / 1000,
            duration_seconds: (span.end - span.start) / 1000,
            stage: *stage as u32,
            count: *count,
        };
        BookingRecord {
            generation: self.meta.generation,
            queue: queue.into(),
            partition: partition.into(),
            sequence: 0,
            gave_way: false,
            repeat_every: self.spec.repeat_every,
            time_zone: self.spec.time_zone.clone(),
            sizes: request.stages.iter().map(size).collect(),
            slots: booking.slots.iter().map(slot).collect(),
        }
    }
}

pub fn plan_terms(limit: Option<&api::ReservationLimit>, capacity: Resources) -> Terms {
    let limit = limit.cloned().unwrap_or_default();
    Terms {
        capacity,
        peak: fixed(limit.peak_percent),
        average: fixed(limit.average_percent),
        average_over: limit.average_over.millis,
    }
}

fn with_pod_slot(mut size: Resources) -> Resources {
    size.set(&Resource::Pods, 1);
    size
}

fn invalid(message: String) -> Reason {
    Reason::new(ReasonCode::Invalid, message)
}

fn stage(at: usize, stage: &api::Stage, minimum: &Resources) -> Result<Stage, Reason> {
    let named = bounded(&stage.resources);
    let booked = named.iter().filter(|(resource, amount)| *resource != Resource::Pods && *amount > 0);
    let size: Resources =
        booked.map(|(resource, amount)| (resource.clone(), amount.max(minimum.get(&resource)))).collect();
    if size.is_zero() {
        return Err(invalid(format!(
            "spec.stages[{at}].resources must have an amount above zero, of something other than pods."
        )));
    }
    let duration = stage.duration.millis.clamp(1, 2 * YEAR).next_multiple_of(1000);
    Ok(Stage {
        size: with_pod_slot(size),
        count: stage.count.max(1),
        gang: stage.gang_size.clamp(1, stage.count.max(1)),
        duration,
    })
}

fn recurrence(period: Duration, zone: Option<&str>) -> Result<Recurrence, Reason> {
    if !(1000..=YEAR).contains(&period.millis) || !period.millis.is_multiple_of(1000) {
        return Err(invalid(format!(
            "spec.repeatEvery must be whole seconds, and at most 366d, not {period}."
        )));
    }
    let zone = match zone {
        Some(_) if !period.millis.is_multiple_of(DAY) => {
            return Err(invalid(format!(
                "spec.timeZone needs a spec.repeatEvery of whole days, not {period}."
            )));
        }
        Some(name) => Zone::named(name).ok_or_else(|| {
            invalid(format!("spec.timeZone must be a name such as Europe/Berlin, not {name:?}."))
        })?,
        None => Zone::UTC,
    };
    Ok(Recurrence { period: period.millis, zone })
}

fn check_window(request: &BookingRequest, now: Millis) -> Result<(), Reason> {
    let (open, durations) = (request.open_window(now), request.stages.iter().map(|stage| stage.duration));
    let work = match request.order {
        Order::Any => durations.min(),
        Order::All => durations.max(),
        Order::Ordered | Order::OrderedNoGap => Some(durations.sum()),
    };
    let [work, length] =
        [work.unwrap_or(0), open.end.saturating_sub(open.start)].map(|millis| Duration { millis });
    Err(invalid(match &request.recurrence {
        _ if request.window.is_empty() => "spec.deadline must be after spec.arrival.".into(),
        None if request.window.end <= now => "spec.deadline has passed.".into(),
        Some(recurrence) if recurrence.period < length.millis => {
            format!("spec.repeatEvery must be at least the {length} from spec.arrival to spec.deadline.")
        }
        _ if work.millis > YEAR => "The durations in spec.stages come to more than 366d.".into(),
        _ if work.millis > length.millis => {
            let from = if request.recurrence.is_none() && open.start > request.window.start {
                "now"
            } else {
                "spec.arrival"
            };
            format!(
                "The durations in spec.stages need {work}, and from {from} to spec.deadline is only {length}."
            )
        }
        _ => return Ok(()),
    }))
}
