//! The reservation plan, on seeded requests. `SEEDS=0..10000` runs more of them.

#[path = "support/seeds.rs"]
mod seeds;

use std::collections::BTreeMap;
use std::ops::Range;

use bobbin::scheduler::plan::*;
use bobbin::scheduler::{Resource, Resources, WHOLE};
use fastrand::Rng;

/// The first of March 2030, so that the clocks soon change: in New York on the 10th, in Berlin on the 31st.
const NOW: u64 = 1_898_553_600_000;
const ORDERS: [Order; 4] = [Order::Any, Order::All, Order::Ordered, Order::OrderedNoGap];

fn seeds(usual: u64) -> Range<u64> {
    seeds::chosen().unwrap_or(0..usual)
}

fn size(cpu: i64, memory: i64) -> Resources {
    [(Resource::Cpu, cpu), (Resource::Memory, memory)].into_iter().collect()
}

fn terms(cpu: i64) -> Terms {
    Terms { capacity: size(cpu, 2 * cpu), peak: WHOLE, average: WHOLE, average_over: DAY }
}

fn every(period: u64, zone: &str) -> Option<Recurrence> {
    Some(Recurrence { period, zone: Zone::named(zone).unwrap() })
}

fn single(cpu: i64, start: u64, hours: u64) -> BookingRequest {
    let stages = vec![Stage { size: size(cpu, 0), count: 1, gang: 1, duration: hours * HOUR }];
    BookingRequest {
        user: "ann".into(),
        window: start..start + hours * HOUR,
        recurrence: None,
        order: Order::All,
        stages,
    }
}

/// In whole hours.
fn request(random: &mut Rng, start: u64, hours: u64) -> BookingRequest {
    let stages = (0..random.usize(1..4)).map(|_| {
        let (gang, size) = (random.u32(1..3), size(random.i64(1..3), random.i64(0..5)));
        Stage { size, count: gang * random.u32(1..3), gang, duration: random.u64(1..4) * HOUR }
    });
    BookingRequest {
        stages: stages.collect(),
        user: ["ann", "bob"][random.usize(..2)].into(),
        order: ORDERS[random.usize(..4)],
        ..single(1, start, hours)
    }
}

fn book(
    plan: &mut ReservationPlan,
    request: &BookingRequest,
    terms: &Terms,
) -> Result<Booking, BookingRefusal> {
    plan.offer(request, terms, NOW).inspect(|booking| plan.add(booking))
}

fn keeps_its_terms(request: &BookingRequest, slots: &[TimeSlot]) -> bool {
    let window = request.open_window(NOW);
    let of = |stage: usize| slots.iter().filter(move |slot| slot.stage == stage);
    let is_whole =
        |stage: &usize| of(*stage).map(|slot| slot.count).sum::<u32>() == request.stages[*stage].count;
    let is_shaped = |slot: &TimeSlot| {
        let stage = &request.stages[slot.stage];
        (&slot.size, slot.count % stage.gang, slot.span.end - slot.span.start)
            == (&stage.size, 0, stage.duration)
            && window.start <= slot.span.start
            && slot.span.end <= window.end
    };
    let all = (0..request.stages.len()).all(|stage| is_whole(&stage));
    let in_order = slots
        .iter()
        .all(|one| slots.iter().all(|other| one.stage >= other.stage || one.span.end <= other.span.start));
    let last = slots.iter().map(|slot| slot.span.end).max();
    let goes_on = |slot: &TimeSlot| {
        Some(slot.span.end) == last || slots.iter().any(|other| other.span.contains(&slot.span.end))
    };
    slots.iter().all(is_shaped)
        && match request.order {
            Order::Any => is_whole(&slots[0].stage) && of(slots[0].stage).count() == slots.len(),
            Order::All => all,
            Order::Ordered => all && in_order,
            Order::OrderedNoGap => all && in_order && slots.iter().all(goes_on),
        }
}

/// What the slots hold in each hour, in cpu and memory.
fn hourly(slots: impl Iterator<Item = TimeSlot>) -> BTreeMap<u64, [i64; 2]> {
    let mut hours: BTreeMap<u64, [i64; 2]> = BTreeMap::new();
    for slot in slots {
        for hour in slot.span.start / HOUR..slot.span.end / HOUR {
            let held = hours.entry(hour).or_default();
            held[0] += slot.size.get(&Resource::Cpu) * i64::from(slot.count);
            held[1] += slot.size.get(&Resource::Memory) * i64::from(slot.count);
        }
    }
    hours
}

fn fits(slots: impl Iterator<Item = TimeSlot>, cpu: i64) -> bool {
    hourly(slots).values().all(|held| held[0] <= cpu && held[1] <= 2 * cpu)
}

#[test]
fn accepted_slots_keep_their_terms_and_never_pass_the_capacity_or_a_users_peak_in_any_repeat() {
    let (mut accepted, mut suggested) = (0, 0);
    for seed in seeds(60) {
        let (mut random, mut plan, mut booked) =
            (Rng::with_seed(seed), ReservationPlan::default(), Vec::<Booking>::new());
        let peak = [12, 6][random.usize(..2)];
        let terms = Terms { peak: WHOLE * peak / 12, ..terms(12) };
        for _ in 0..40 {
            let day = [0, 1, 9, 29, 30, 239, 240, 247][random.usize(..8)];
            let (start, hours) = (NOW + day * DAY + random.u64(..24) * HOUR, random.u64(3..9));
            let zone = ["UTC", "Europe/Berlin", "America/New_York"][random.usize(..3)];
            let rhythms = [
                None,
                None,
                every(DAY, zone),
                every(7 * DAY, zone),
                every(2 * DAY, zone),
                every(9 * HOUR, "UTC"),
            ];
            let request = BookingRequest {
                recurrence: rhythms[random.usize(..6)].clone(),
                ..request(&mut random, start, hours)
            };
            match book(&mut plan, &request, &terms) {
                Ok(booking) => {
                    assert!(
                        keeps_its_terms(&request, &booking.slots),
                        "seed {seed}: {request:?} got {booking:?}"
                    );
                    booked.push(booking);
                    accepted += 1;
                }
                Err(_) => suggested += usize::from(plan.earliest_window(&request, &terms, NOW).is_some()),
            }
            if random.u32(..8) == 0 && !booked.is_empty() {
                plan.remove(&booked.remove(random.usize(..booked.len())));
            }
        }
        let slots = |user: &'static str| {
            booked
                .iter()
                .filter(move |own| own.user.contains(user))
                .flat_map(|own| own.slots_in(NOW..NOW + 260 * DAY))
        };
        assert!(fits(slots(""), 12) && fits(slots("ann"), peak) && fits(slots("bob"), peak), "seed {seed}");
        let mut again = ReservationPlan::default();
        for booking in &booked {
            assert!(
                again.need_with(booking, NOW).fits_in(&terms.capacity),
                "seed {seed}: one would give way at a restart"
            );
            again.add(booking);
        }
    }
    assert!(accepted > 5 * seeds(60).count() && suggested > 0, "{accepted} accepted, {suggested} suggested");
}

/// Tries every hour for every gang that is `left`.
fn is_feasible(
    request: &BookingRequest,
    left: &[usize],
    own: &mut Vec<TimeSlot>,
    others: &[TimeSlot],
) -> bool {
    let Some((&stage, left)) = left.split_first() else { return keeps_its_terms(request, own) };
    let Stage { size, gang, duration, .. } = &request.stages[stage];
    let earliest = match own.last() {
        Some(last) if last.stage == stage => last.span.start,
        Some(last) if request.order != Order::All => last.span.end,
        _ => request.window.start,
    };
    (earliest..=request.window.end.saturating_sub(*duration)).step_by(HOUR as usize).any(|start| {
        own.push(TimeSlot { span: start..start + duration, stage, count: *gang, size: size.clone() });
        let found = fits(own.iter().chain(others).cloned(), 6) && is_feasible(request, left, own, others);
        own.pop();
        found
    })
}

#[test]
fn few_requests_are_refused_that_a_search_of_every_placement_can_fit() {
    let mut counts = [[0; 2]; 4];
    for seed in seeds(300) {
        let (mut random, mut plan, mut others) =
            (Rng::with_seed(seed), ReservationPlan::default(), Vec::new());
        for _ in 0..6 {
            let (start, hours) = (NOW + random.u64(..5) * HOUR, random.u64(3..9));
            let request = request(&mut random, start, hours);
            let gangs = |at: usize| vec![at; (request.stages[at].count / request.stages[at].gang) as usize];
            let each: Vec<Vec<usize>> = (0..request.stages.len()).map(gangs).collect();
            let choices = if request.order == Order::Any { each } else { vec![each.concat()] };
            let is_feasible =
                choices.iter().any(|gangs| is_feasible(&request, gangs, &mut Vec::new(), &others));
            let booking = book(&mut plan, &request, &terms(6));
            assert!(is_feasible || booking.is_err(), "seed {seed}: {request:?}");
            let [feasible, refused] = &mut counts[request.order as usize];
            (*feasible, *refused) =
                (*feasible + u32::from(is_feasible), *refused + u32::from(is_feasible && booking.is_err()));
            others.extend(booking.into_iter().flat_map(|booking| booking.slots));
        }
    }
    for (order, [feasible, refused]) in ORDERS.into_iter().zip(counts) {
        println!("{order:?}: {refused} of {feasible} feasible requests were refused");
        let allowed = if matches!(order, Order::Any | Order::Ordered) { 0 } else { feasible / 25 };
        assert!(feasible > 0 && refused <= allowed, "{order:?}: {refused} of {feasible}");
    }
}

#[test]
fn a_refusal_comes_with_the_earliest_window_that_works() {
    let mut plan = ReservationPlan::default();
    book(&mut plan, &BookingRequest { recurrence: every(DAY, "UTC"), ..single(3, NOW + HOUR, 4) }, &terms(4))
        .unwrap();
    book(&mut plan, &single(3, NOW + 6 * HOUR, 1), &terms(4)).unwrap();
    for recurrence in [None, every(DAY, "UTC")] {
        let request = BookingRequest { recurrence, ..single(2, NOW + 2 * HOUR, 2) };
        assert_eq!(plan.offer(&request, &terms(4), NOW), Err(BookingRefusal::NoRoom));
        assert_eq!(plan.earliest_window(&request, &terms(4), NOW), Some(NOW + 7 * HOUR..NOW + 9 * HOUR));
    }
}

#[test]
fn a_user_is_held_to_a_peak_and_to_an_average_over_every_stretch() {
    let (mut plan, terms) =
        (ReservationPlan::default(), Terms { peak: WHOLE / 2, average: WHOLE / 10, ..terms(10) });
    assert_eq!(book(&mut plan, &single(6, NOW, 1), &terms), Err(BookingRefusal::Peak));
    book(&mut plan, &single(5, NOW + DAY, 4), &terms).unwrap();
    for start in [NOW + 10 * HOUR, NOW + DAY + 20 * HOUR] {
        assert_eq!(plan.offer(&single(5, start, 1), &terms, NOW), Err(BookingRefusal::Average));
        assert!(plan.offer(&single(4, start, 1), &terms, NOW).is_ok());
    }
    assert!(plan.offer(&single(5, NOW + 2 * DAY, 4), &terms, NOW).is_ok());
    assert!(
        plan.offer(&BookingRequest { user: "bob".into(), ..single(5, NOW + DAY, 4) }, &terms, NOW).is_ok()
    );
    let often =
        BookingRequest { user: "bob".into(), recurrence: every(4 * HOUR, "UTC"), ..single(5, NOW, 1) };
    assert_eq!(plan.offer(&often, &terms, NOW), Err(BookingRefusal::Average));
}

#[test]
fn a_slot_with_a_time_zone_keeps_to_the_wall_clock_through_both_changes() {
    let request = BookingRequest { recurrence: every(DAY, "Europe/Berlin"), ..single(1, NOW, 3) };
    let booking = ReservationPlan::default().offer(&request, &terms(1), NOW).unwrap();
    let in_utc = |day: u64| {
        let span = booking.next_slot(NOW + day * DAY - 6 * HOUR).unwrap().span;
        (span.start / HOUR % 24, span.end / HOUR % 24)
    };
    assert_eq!([29, 30, 31, 239, 240, 241].map(in_utc), [(0, 3), (0, 2), (23, 2), (23, 2), (23, 3), (0, 3)]);
}

#[test]
fn a_repeating_request_that_is_made_during_a_window_has_a_slot_in_that_one() {
    let request =
        BookingRequest { recurrence: every(DAY, "UTC"), window: NOW..NOW + 4 * HOUR, ..single(1, NOW, 1) };
    let next = |now: u64| {
        ReservationPlan::default().offer(&request, &terms(1), now).unwrap().next_slot(now).unwrap().span.start
    };
    assert_eq!(next(NOW + DAY + 2 * HOUR), NOW + DAY + 2 * HOUR);
    assert_eq!(next(NOW + DAY + 3 * HOUR + 1000), NOW + 2 * DAY);
}

#[test]
fn a_search_that_would_take_long_is_given_up() {
    let lasting = |seconds: u64| Stage { size: size(1, 0), count: 1, gang: 1, duration: seconds * 1000 };
    let (mut plan, stages) = (ReservationPlan::default(), vec![lasting(1)]);
    book(
        &mut plan,
        &BookingRequest {
            recurrence: every(4000, "UTC"),
            window: NOW..NOW + 1000,
            stages,
            ..single(1, NOW, 1)
        },
        &terms(2),
    )
    .unwrap();
    let stages = [vec![lasting(400); 30], vec![Stage { size: size(2, 0), ..lasting(3) }; 2]].concat();
    let request = BookingRequest { order: Order::OrderedNoGap, stages, ..single(1, NOW, 12) };
    assert_eq!(plan.offer(&request, &terms(2), NOW), Err(BookingRefusal::TooIntricate));
}
