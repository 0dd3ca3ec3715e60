//! The search for a gang's layout: against a search of every placement, and on clusters too large for that.
//!
//! `SEEDS=0..300000 cargo test --release --test gangs -- --nocapture` prints the figure in `docs/reference/gangs.md`.

#[path = "gangs/model.rs"]
mod model;
#[path = "support/seeds.rs"]
mod seeds;
#[path = "gangs/terms.rs"]
mod terms;

use bobbin::scheduler::*;

use self::model::{Case, Host, Member};
use self::terms::{placed, set_up};

fn host(at: usize, cpu: i64, rack: usize) -> Host {
    Host { room: [cpu, 100, 0], domains: [Some(at), Some(rack), Some(0)], has_disk: false }
}

fn members(count: u32, cpu: i64) -> Member {
    Member { size: [cpu, 1, 0], count, ..Member::default() }
}

fn case(hosts: impl Iterator<Item = Host>, members: Vec<Member>) -> Case {
    Case { hosts: hosts.collect(), running: Vec::new(), members, shares: None, prefers: None }
}

fn outlook(case: &Case) -> Option<Outlook> {
    let (mut scheduler, asks) = set_up(case);
    if !placed(&mut scheduler, &asks).is_empty() {
        return None;
    }
    let Some(Wait::GangWait { outlook, .. }) = scheduler.why(asks[0], 0) else {
        panic!("it waits with no reason")
    };
    Some(outlook)
}

#[test]
fn nearly_every_gang_that_fits_is_placed_and_every_one_whose_members_are_alike() {
    let (mut fitting, mut alike, mut missed) = (0, 0, Vec::new());
    for seed in seeds::chosen().unwrap_or(0..3000) {
        let case = Case::new(seed);
        let (mut scheduler, asks) = set_up(&case);
        let placed = placed(&mut scheduler, &asks);
        let is_allowed =
            |(at, &(member, node)): (usize, &(usize, usize))| case.allows(&placed[..at], member, node);
        assert!(
            placed.iter().enumerate().all(is_allowed),
            "seed {seed}: {placed:?} breaks a rule of {case:#?}"
        );
        let size: u32 = case.members.iter().map(|member| member.count).sum();
        assert!([0, size as usize].contains(&placed.len()), "seed {seed}: part of a gang was granted");
        if !placed.is_empty() || case.fits() {
            fitting += 1;
            alike += u32::from(case.members.len() == 1);
            assert!(!placed.is_empty() || case.members.len() > 1, "seed {seed}: {case:#?} fits");
            missed.extend(placed.is_empty().then_some(seed));
        }
    }
    println!(
        "{fitting} gangs fit, {alike} of them with like members. These seeds were not placed: {missed:?}"
    );
    assert!(fitting > 0 && missed.len() * 1000 <= fitting, "{missed:?} of {fitting}");
}

#[test]
fn a_gang_that_fills_hundreds_of_unlike_nodes_exactly_is_placed() {
    let hosts = (0..400).map(|at| host(at, 4 + at as i64 % 2, 0));
    assert_eq!(outlook(&case(hosts, vec![members(200, 3), members(600, 2)])), None);
}

#[test]
fn a_leader_goes_to_the_one_rack_of_a_hundred_that_holds_its_followers() {
    let hosts = (0..801).map(|at| host(at, 4, (at / 8).min(99)));
    let followers = Member { kind: 1, seeks: Some((0, 1)), ..members(8, 4) };
    assert_eq!(outlook(&case(hosts, vec![members(1, 1), followers])), None);
}

#[test]
fn ten_roles_that_each_need_a_rack_of_their_own_find_them() {
    let hosts = (0..80).map(|at| host(at, 4, at / 8));
    assert_eq!(outlook(&case(hosts, vec![Member { shares: Some(1), ..members(8, 4) }; 10])), None);
}

#[test]
fn like_members_that_are_too_many_are_counted_out_and_not_searched_for() {
    let hosts = || (0..1000).map(|at| host(at, 4, at / 10));
    for label in [0, 1] {
        let one_each = Member { avoids: vec![(0, label)], ..members([1001, 101][label], 1) };
        assert_eq!(outlook(&case(hosts(), vec![one_each])), Some(Outlook::NodesTooFew));
    }
}

#[test]
fn a_preference_that_no_rack_meets_takes_the_fewest_racks_and_the_tightest_last() {
    let sizes = [2, 6, 3, 5, 4];
    let racks: Vec<usize> = (0..5).flat_map(|rack| vec![rack; sizes[rack]]).collect();
    let hosts = racks.iter().enumerate().map(|(at, rack)| host(at, 4, *rack));
    let (mut scheduler, asks) = set_up(&Case { prefers: Some(1), ..case(hosts, vec![members(9, 4)]) });
    let mut used: Vec<usize> = placed(&mut scheduler, &asks).iter().map(|(_, node)| racks[*node]).collect();
    used.dedup();
    assert_eq!(used, [1, 2]);
}

/// Every size is even and every node odd, so that a unit of each is wasted. Counting does not show that.
fn too_hard() -> Case {
    let hosts: Vec<Host> = (0..30).map(|at| host(at, 41 + 2 * at as i64, 0)).collect();
    let all: i64 = hosts.iter().map(|host| host.room[0]).sum();
    let mut gang: Vec<Member> = (0..6).map(|role| members(20, 10 + 2 * role)).collect();
    gang.push(members((all - 1800 - 20) as u32 / 2, 2));
    case(hosts.into_iter(), gang)
}

#[test]
fn a_gang_on_which_the_search_gives_up_says_so_and_holds_nothing() {
    assert_eq!(outlook(&too_hard()), Some(Outlook::GaveUp));
    let (mut scheduler, _) = set_up(&too_hard());
    let arrival = Arrival { created: 1, ..Arrival::default() };
    let later = scheduler.add_application(ApplicationSpec {
        queue: "root.a".into(),
        arrival,
        ..ApplicationSpec::default()
    });
    let request = [(Resource::Cpu, 41), (Resource::Pods, 1)].into_iter().collect();
    let ask = scheduler
        .add_ask(later, AskSpec { partition: DEFAULT_PARTITION.into(), request, ..AskSpec::default() });
    scheduler.set_wanted(ask, 30);
    assert!((0..30).all(|_| scheduler.grant(0).len() == 1));
}
