//! What runs where, and the law between queues, with everything summed afresh for each question.

use std::collections::BTreeMap;

/// Cpu and memory.
pub type Size = [i64; 2];

#[derive(Debug)]
pub struct Queue {
    pub guarantee: Size,
    pub maximum: Size,
    pub is_preemptible: bool,
}

/// An application with one ask, which always wants `count` containers.
#[derive(Debug)]
pub struct Job {
    pub leaf: String,
    pub user: &'static str,
    pub priority: i32,
    pub size: Size,
    pub count: usize,
    pub is_gang: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Pod {
    pub job: usize,
    pub node: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Taking {
    pub pod: usize,
    pub for_job: usize,
}

#[derive(Debug, Default)]
pub struct Model {
    pub nodes: Vec<Size>,
    pub queues: BTreeMap<String, Queue>,
    pub jobs: Vec<Job>,
    /// By order of birth.
    pub pods: BTreeMap<usize, Pod>,
}

/// A queue and its ancestors but for the root, the highest first.
fn lineage(leaf: &str) -> impl Iterator<Item = &str> {
    leaf.match_indices('.').skip(1).map(|(at, _)| &leaf[..at]).chain([leaf])
}

fn is_under(leaf: &str, queue: &str) -> bool {
    leaf.starts_with(queue)
}

fn plus(base: Size, count: usize, each: Size) -> Size {
    [0, 1].map(|at| base[at] + count as i64 * each[at])
}

fn fits(amount: Size, room: Size) -> bool {
    amount[0] <= room[0] && amount[1] <= room[1]
}

impl Queue {
    /// By dominant share, one resource at its guarantee is enough.
    fn is_short_with(&self, used: Size) -> bool {
        used[0] < self.guarantee[0] && used[1] < self.guarantee[1]
    }
}

impl Model {
    pub fn running(&self, job: usize) -> usize {
        self.pods.values().filter(|pod| pod.job == job).count()
    }

    fn sum(&self, without: &[usize], counts: impl Fn(&Pod) -> bool) -> Size {
        let pods = self.pods.iter().filter(|(id, pod)| !without.contains(id) && counts(pod));
        pods.fold([0, 0], |sum, (_, pod)| plus(sum, 1, self.jobs[pod.job].size))
    }

    fn used(&self, queue: &str, without: &[usize]) -> Size {
        self.sum(without, |pod| is_under(&self.jobs[pod.job].leaf, queue))
    }

    fn leaf_of(&self, pod: usize) -> &str {
        &self.jobs[self.pods[&pod].job].leaf
    }

    pub fn is_within_bounds(&self) -> bool {
        self.nodes.iter().enumerate().all(|(node, room)| fits(self.sum(&[], |pod| pod.node == node), *room))
            && self.queues.iter().all(|(path, queue)| fits(self.used(path, &[]), queue.maximum))
            && self
                .jobs
                .iter()
                .enumerate()
                .all(|(id, job)| !job.is_gang || [0, job.count].contains(&self.running(id)))
    }

    pub fn is_between_queues(&self, taking: &Taking) -> bool {
        self.leaf_of(taking.pod) != self.jobs[taking.for_job].leaf
    }

    /// A queue that outsiders take from although it is protected, or until it is short.
    pub fn wronged_by(&self, takings: &[Taking]) -> Option<&str> {
        self.queues.iter().find_map(|(path, queue)| {
            let by_outsider = |taking: &&Taking| {
                is_under(self.leaf_of(taking.pod), path) && !is_under(&self.jobs[taking.for_job].leaf, path)
            };
            let lost: Vec<usize> = takings.iter().filter(by_outsider).map(|taking| taking.pod).collect();
            let is_wronged =
                !lost.is_empty() && (!queue.is_preemptible || queue.is_short_with(self.used(path, &lost)));
            is_wronged.then_some(path.as_str())
        })
    }

    /// The job's queues that are short until the last container of its next grant is placed.
    pub fn short_queues(&self, id: usize) -> impl Iterator<Item = &str> {
        let job = &self.jobs[id];
        let before_last = if job.is_gang { job.count - 1 } else { 0 };
        lineage(&job.leaf).filter(move |path| {
            self.queues[*path].is_short_with(plus(self.used(path, &[]), before_last, job.size))
        })
    }

    /// Lawful victims that would let in the job's next grant. There is at least one.
    pub fn way_in(&self, job: usize) -> Option<Vec<usize>> {
        // Where two paths part, the queue on the claimant's side must be short.
        let is_owed_by = |leaf: &str| {
            let own_side = lineage(&self.jobs[job].leaf).find(|path| !is_under(leaf, path));
            self.short_queues(job).any(|short| Some(short) == own_side)
        };
        let mut units: BTreeMap<(usize, Option<usize>), Vec<usize>> = BTreeMap::new();
        for (&id, pod) in self.pods.iter().filter(|(id, _)| is_owed_by(self.leaf_of(**id))) {
            units.entry((pod.job, (!self.jobs[pod.job].is_gang).then_some(id))).or_default().push(id);
        }
        self.search(job, &[], &units.into_values().collect::<Vec<_>>())
    }

    fn search(&self, job: usize, taken: &[usize], units: &[Vec<usize>]) -> Option<Vec<usize>> {
        units.iter().enumerate().find_map(|(at, unit)| {
            let taken = [taken, unit].concat();
            let takings: Vec<Taking> = taken.iter().map(|&pod| Taking { pod, for_job: job }).collect();
            if self.wronged_by(&takings).is_some() {
                None
            } else if self.lets_in(job, &taken) {
                Some(taken)
            } else {
                self.search(job, &taken, &units[at + 1..])
            }
        })
    }

    /// It needs no victim, so its leaf may be holding the room for a larger one that waits there.
    pub fn may_wait_behind_own_leaf(&self, id: usize) -> bool {
        let waits_there = |(other, job): (usize, &Job)| {
            job.leaf == self.jobs[id].leaf && self.running(other) < job.count && !self.lets_in(other, &[])
        };
        self.lets_in(id, &[]) && self.jobs.iter().enumerate().any(waits_there)
    }

    fn lets_in(&self, id: usize, without: &[usize]) -> bool {
        let job = &self.jobs[id];
        let count = if job.is_gang { job.count } else { 1 };
        let places = self.nodes.iter().enumerate().map(|(node, room)| {
            let used = self.sum(without, |pod| pod.node == node);
            (1..=count).filter(|more| fits(plus(used, *more, job.size), *room)).count()
        });
        places.sum::<usize>() >= count
            && lineage(&job.leaf)
                .all(|path| fits(plus(self.used(path, without), count, job.size), self.queues[path].maximum))
    }
}
