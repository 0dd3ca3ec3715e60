use super::*;
use crate::scheduler::explain::Outlook;
use crate::scheduler::resources::Resource;
use crate::scheduler::spec::{ApplicationSpec, Arrival, GangId, NodeSpec, Reach, Timing};
use crate::scheduler::trial::Trial;

fn pod(cpu: i64) -> Resources {
    Resources::from_iter([(Resource::Cpu, cpu), (Resource::Pods, 1)])
}

fn add_node(scheduler: &mut Scheduler, name: &str) {
    let allocatable = Resources::from_iter([(Resource::Cpu, 4000), (Resource::Pods, 110)]);
    scheduler.set_node(name, NodeSpec { allocatable, ready: true, ..NodeSpec::default() });
}

/// A scheduler with one node of 4 cpu, and one application.
fn one_node() -> (Scheduler, ApplicationId) {
    let mut scheduler = Scheduler::default();
    add_node(&mut scheduler, "n1");
    let arrival = Arrival { created: 0, namespace: "team".into(), name: "job".into() };
    let spec = ApplicationSpec { queue: "root.a".into(), user: "ann".into(), priority: 0, arrival };
    let application = scheduler.add_application(spec);
    (scheduler, application)
}

fn ask_for(scheduler: &mut Scheduler, application: ApplicationId, count: u32, spec: AskSpec) -> AskId {
    let together = if spec.gang.is_some() { count } else { 0 };
    let ask = scheduler.add_ask(application, AskSpec { partition: "default".into(), ..spec });
    scheduler.set_wanted(ask, count);
    scheduler.set_together(ask, together);
    ask
}

fn cpu_on_n1(scheduler: &Scheduler) -> (i64, i64) {
    let node = scheduler.ledger.nodes().named("n1").unwrap();
    (node.free.get(&Resource::Cpu), node.held.get(&Resource::Cpu))
}

#[test]
fn sums_that_have_drifted_are_named_and_mended() {
    let (mut scheduler, application) = one_node();
    let charge = scheduler.charge("n1", pod(1000), Some(ChargeOwner { application, is_master: true }));
    assert!(scheduler.recount().is_empty());

    let _ = scheduler.ledger.apply_charge(charge);
    let wrong = ["application team/job", "node n1", "queue root", "queue root.a"];
    assert_eq!(scheduler.recount(), wrong.map(String::from).into());
    assert_eq!(cpu_on_n1(&scheduler), (3000, 0));
    assert!(scheduler.recount().is_empty());
}

#[test]
fn held_room_is_still_free_but_is_granted_to_nobody_else() {
    let (mut scheduler, application) = one_node();
    let running = scheduler.charge("n1", pod(2000), Some(ChargeOwner { application, is_master: false }));
    let large = ask_for(&mut scheduler, application, 1, AskSpec { request: pod(4000), ..AskSpec::default() });
    ask_for(&mut scheduler, application, 1, AskSpec { request: pod(1000), ..AskSpec::default() });
    assert_eq!(scheduler.grant(0), []);
    assert_eq!(cpu_on_n1(&scheduler), (2000, 4000));

    scheduler.release(running);
    assert_eq!(scheduler.grant(0)[0].ask, large);
    assert_eq!(cpu_on_n1(&scheduler), (0, 0));
}

#[test]
fn a_trial_that_is_rolled_back_leaves_no_trace() {
    let (mut scheduler, application) = one_node();
    let running = scheduler.charge("n1", pod(500), Some(ChargeOwner { application, is_master: false }));
    let locality = Locality { relax: Reach::Rack, ..Locality::default() };
    let ask = ask_for(
        &mut scheduler,
        application,
        2,
        AskSpec { request: pod(1000), locality, ..AskSpec::default() },
    );
    let (usage, node) = (scheduler.usage(), scheduler.ledger.nodes().id("n1").unwrap());

    let mut trial = Trial::default();
    trial.place(&mut scheduler.ledger, &scheduler.backlog, ask, node);
    let savepoint = trial.savepoint();
    trial.lift(&mut scheduler.ledger, running);
    trial.place(&mut scheduler.ledger, &scheduler.backlog, ask, node);
    assert_eq!(cpu_on_n1(&scheduler), (2000, 0));
    trial.roll_back_to(&mut scheduler.ledger, savepoint);
    assert_eq!(cpu_on_n1(&scheduler), (2500, 0));
    trial.roll_back(&mut scheduler.ledger);

    assert_eq!(scheduler.usage(), usage);
    assert_eq!(scheduler.ledger.tally(ask), &Tally::default());
    assert_eq!(Vec::from_iter(scheduler.charges()), [running]);
    assert!(scheduler.recount().is_empty());
}

#[test]
fn what_is_kept_about_a_gang_follows_its_members_and_the_nodes() {
    let (mut scheduler, application) = one_node();
    let member = |cpu| AskSpec { request: pod(cpu), gang: Some(GangId::Application), ..AskSpec::default() };
    let why = |scheduler: &mut Scheduler, ask| {
        scheduler.catch_up(0);
        scheduler.why(ask, 0)
    };
    let first = ask_for(&mut scheduler, application, 2, member(1000));
    assert_eq!(why(&mut scheduler, first), None);

    let second = ask_for(&mut scheduler, application, 1, member(3000));
    assert_eq!(scheduler.backlog.need_at_home(first).get(&Resource::Cpu), 5000);
    assert_eq!(
        why(&mut scheduler, first),
        Some(Wait::GangWait { containers: 3, outlook: Outlook::NodesTooFew, closest: None })
    );

    add_node(&mut scheduler, "n2");
    assert_eq!(why(&mut scheduler, first), None);
    scheduler.remove_ask(second);
    assert_eq!(scheduler.backlog.need_at_home(first).get(&Resource::Cpu), 2000);
    assert_eq!(scheduler.grant(0).len(), 2);
}

#[test]
fn a_failed_search_stands_until_a_node_gains_room_that_a_member_could_use() {
    let (mut scheduler, application) = one_node();
    add_node(&mut scheduler, "n2");
    add_node(&mut scheduler, "n3");
    let owner = Some(ChargeOwner { application, is_master: false });
    let [small, large] = [500, 1500].map(|cpu| scheduler.charge("n1", pod(cpu), owner));
    scheduler.charge("n2", pod(1500), owner);
    let spec = AskSpec { request: pod(3000), gang: Some(GangId::Application), ..AskSpec::default() };
    let gang = ask_for(&mut scheduler, application, 2, spec);
    let is_known_after = |scheduler: &mut Scheduler, ending: ChargeId| {
        assert_eq!(scheduler.grant(0), []);
        scheduler.release(ending);
        scheduler.catch_up(0);
        scheduler.failed_searches.of(gang, &scheduler.backlog).is_some()
    };
    assert!(is_known_after(&mut scheduler, small));
    assert!(!is_known_after(&mut scheduler, large));
    assert_eq!(scheduler.grant(0).len(), 2);
}

#[test]
fn on_a_large_cluster_a_container_holds_the_soonest_of_the_emptiest_nodes() {
    let (mut scheduler, application) = one_node();
    let owner = Some(ChargeOwner { application, is_master: false });
    let mut on_n1 = Vec::new();
    for number in 1..=1100 {
        let (node, limit) = (format!("n{number}"), if number == 1 { 60_000 } else { 120_000 });
        add_node(&mut scheduler, &node);
        let running = match number {
            1 => 3,
            2 | 3 => 2,
            _ => 4,
        };
        for _ in 0..running {
            let charge = scheduler.charge(&node, pod(1000), owner);
            scheduler.set_timing(charge, 0, Timing { limit: Some(limit), ..Timing::default() });
            on_n1.extend((number == 1).then_some(charge));
        }
    }
    let large = ask_for(&mut scheduler, application, 1, AskSpec { request: pod(4000), ..AskSpec::default() });
    ask_for(&mut scheduler, application, 9, AskSpec { request: pod(1000), ..AskSpec::default() });
    while !scheduler.grant(0).is_empty() {}
    assert_eq!(cpu_on_n1(&scheduler), (1000, 4000));
    assert_eq!(scheduler.forecasts(0).by_ask[&large].start, Some(60_000));

    on_n1.into_iter().for_each(|charge| scheduler.release(charge));
    assert_eq!(scheduler.grant(0)[0].ask, large);
}
