//! First come, first served and EASY backfill, on one pool of processors. They share nothing with Bobbin.

use std::collections::VecDeque;

use bobbin::replay::TraceJob;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Policy {
    Fcfs,
    Easy,
}

struct Running {
    ends: u64,
    /// When its user said that it would have ended.
    limit: u64,
    processors: u32,
}

/// How long each job waits.
pub fn waits(jobs: &[TraceJob], processors: u32, policy: Policy) -> Vec<u64> {
    let (mut waits, mut line, mut running) =
        (vec![0; jobs.len()], VecDeque::<usize>::new(), Vec::<Running>::new());
    let mut submitted = 0;
    let limit = |job: &TraceJob, now: u64| now + job.estimate.unwrap_or(job.run);
    while let Some(now) =
        running.iter().map(|job| job.ends).chain(jobs.get(submitted).map(|job| job.submitted)).min()
    {
        running.retain(|job| job.ends > now);
        while jobs.get(submitted).is_some_and(|job| job.submitted <= now) {
            line.push_back(submitted);
            submitted += 1;
        }
        let mut free = processors - running.iter().map(|job| job.processors).sum::<u32>();
        // Once a job does not fit: when it will, and how many processors will be spare then.
        let mut shadow: Option<(u64, u32)> = None;
        line.retain(|&index| {
            let job = &jobs[index];
            let starts = job.processors <= free
                && match &mut shadow {
                    None => true,
                    Some(_) if policy == Policy::Fcfs => false,
                    Some((at, _)) if limit(job, now) <= *at => true,
                    Some((_, spare)) => spare.checked_sub(job.processors).map(|left| *spare = left).is_some(),
                };
            if starts {
                waits[index] = now - job.submitted;
                free -= job.processors;
                running.push(Running {
                    ends: now + job.run,
                    limit: limit(job, now),
                    processors: job.processors,
                });
            } else if shadow.is_none() {
                shadow = Some(shadow_of(job.processors, free, &mut running));
            }
            !starts
        });
    }
    waits
}

fn shadow_of(need: u32, mut free: u32, running: &mut [Running]) -> (u64, u32) {
    running.sort_by_key(|job| job.limit);
    for together in running.chunk_by(|one, other| one.limit == other.limit) {
        free += together.iter().map(|job| job.processors).sum::<u32>();
        if free >= need {
            return (together[0].limit, free - need);
        }
    }
    panic!("a job needs {need} processors, and there are {free}");
}
