//! How long it takes to answer one request, with 10,000 reservations in the plan.

use std::time::Instant;

use bobbin::scheduler::plan::{
    Booking, BookingRefusal, BookingRequest, DAY, HOUR, Order, Recurrence, ReservationPlan, Stage, Terms,
    Zone,
};
use bobbin::scheduler::{Millis, Resource, Resources, WHOLE};
use fastrand::Rng;

const NOW: Millis = 1_893_456_000_000;
const BOOKINGS: usize = 10_000;
const REQUESTS: usize = 300;

fn size(cpu: i64) -> Resources {
    [(Resource::Cpu, cpu * 1000), (Resource::Memory, cpu << 32)].into_iter().collect()
}

/// Times are in whole seconds, so that hardly any two share a step.
fn request(random: &mut Rng, repeating_percent: u32, scale: u32) -> BookingRequest {
    let (start, is_repeating) =
        (NOW + random.u64(..30 * DAY / 1000) * 1000, random.u32(..100) < repeating_percent);
    let zone =
        Zone::named(["UTC", "Europe/Berlin", "America/New_York"][random.usize(..3)]).expect("it is built in");
    let recurrence = is_repeating.then(|| Recurrence { period: [DAY, 7 * DAY][random.usize(..2)], zone });
    let stages = (0..random.u32(1..4)).map(|_| {
        let gang = scale * random.u32(1..10);
        Stage {
            size: size(random.i64(1..4)),
            count: gang * random.u32(1..5),
            gang,
            duration: random.u64(600..7200) * 1000,
        }
    });
    let stages: Vec<Stage> = stages.collect();
    let order = [Order::All, Order::Any, Order::Ordered, Order::OrderedNoGap][random.usize(..4)];
    BookingRequest {
        user: format!("user-{}", random.u32(..50)).into(),
        window: start..start + 8 * HOUR,
        recurrence,
        order,
        stages,
    }
}

fn main() {
    println!(
        "Milliseconds to answer a request with {BOOKINGS} bookings in 30 days: median and most of {REQUESTS} requests"
    );
    for (repeating_percent, cpu) in [(0, 2_500), (10, 8_000), (100, 40_000)] {
        let terms = Terms { capacity: size(cpu), peak: WHOLE / 2, average: WHOLE / 4, average_over: DAY };
        let (mut random, mut plan, mut booked) =
            (Rng::with_seed(1), ReservationPlan::default(), Vec::<Booking>::new());
        while booked.len() < BOOKINGS {
            booked.extend(
                plan.offer(&request(&mut random, repeating_percent, 1), &terms, NOW)
                    .inspect(|booking| plan.add(booking)),
            );
        }
        let (mut times, mut given_up) = ([Vec::new(), Vec::new()], 0);
        for _ in 0..REQUESTS {
            let scale = random.u32(1..cpu as u32 / 40);
            let (request, asked) = (request(&mut random, 50, scale), Instant::now());
            let offer = plan.offer(&request, &terms, NOW);
            match &offer {
                Ok(booking) => drop(std::hint::black_box(plan.need_with(booking, NOW))),
                Err(BookingRefusal::TooIntricate) => given_up += 1,
                Err(_) => drop(std::hint::black_box(plan.earliest_window(&request, &terms, NOW))),
            }
            times[usize::from(offer.is_err())].push(asked.elapsed().as_secs_f64() * 1000.0);
        }
        let [accepted, refused] = times.map(|mut times| {
            times.sort_by(f64::total_cmp);
            format!("{} in {:.1}, {:.1}", times.len(), times[times.len() / 2], times[times.len() - 1])
        });
        let (mut again, started) = (ReservationPlan::default(), Instant::now());
        for booking in &booked {
            assert!(again.need_with(booking, NOW).fits_in(&terms.capacity));
            again.add(booking);
        }
        println!(
            "  {repeating_percent}% repeating: accepted {accepted}; refused {refused}, {given_up} as too intricate; all checked again in {:.1} s",
            started.elapsed().as_secs_f64()
        );
    }
}
