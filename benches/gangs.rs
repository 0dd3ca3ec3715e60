//! How long the scheduler alone takes to place 1,000 gangs of 64 on 5,000 nodes in racks, on one thread.

#[path = "support/figures.rs"]
mod figures;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Instant;

use bobbin::scheduler::*;

use self::figures::Figures;

const NODES: u32 = 5000;
const GANGS: u32 = 1000;
const MEMBERS: u32 = 64;
const RUNS: usize = 3;

/// How a gang asks for one rack.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Closeness {
    None,
    Required,
    Preferred,
    RelaxToRack,
    PodAffinity,
    /// A required topology, for a leader and workers of another size.
    WithLeader,
}

fn resources(cpu: i64, gpus: i64, pods: i64) -> Resources {
    let names = [Resource::Cpu, Resource::Memory, Resource::named("nvidia.com/gpu"), Resource::Pods];
    names.into_iter().zip([cpu * 1000, cpu << 32, gpus, pods]).collect()
}

/// Nodes of 16 GPUs, of which the gangs take four fifths.
fn cluster(rack_size: u32, rack: &Name) -> Scheduler {
    let mut scheduler = Scheduler::new(Config { rack_label: rack.clone(), ..Config::default() });
    for number in 0..NODES {
        let labels = [(rack.clone(), (number / rack_size).to_string().into())].into_iter().collect();
        let spec =
            NodeSpec { labels, allocatable: resources(128, 16, 110), ready: true, ..NodeSpec::default() };
        scheduler.set_node(&number.to_string(), spec);
    }
    scheduler
}

fn seeking_its_own(gang: u32, rack: &Name) -> Arc<PodConstraints> {
    let pods = Some(vec![("gang".into(), Test::In(vec![gang.to_string().into()]))]);
    let term =
        PodTerm { namespaces: vec![Name::default()], namespace_selector: None, pods, topology: rack.clone() };
    Arc::new(PodConstraints {
        labels: BTreeMap::from([("gang".to_string(), gang.to_string())]).into(),
        rules: Some(Rules { affinity: vec![term], ..Rules::default() }.into()),
        ..PodConstraints::default()
    })
}

fn submit(scheduler: &mut Scheduler, gang: u32, closeness: Closeness, rack: &Name) {
    let arrival = Arrival { created: gang.into(), ..Arrival::default() };
    let application = scheduler.add_application(ApplicationSpec {
        queue: "root.a".into(),
        arrival,
        ..ApplicationSpec::default()
    });
    let rule = |is_required: bool| {
        vec![TopologyRule { scope: TopologyScope::Application, label: rack.clone(), is_required }]
    };
    let mut spec = AskSpec {
        partition: DEFAULT_PARTITION.into(),
        gang: Some(GangId::Application),
        ..AskSpec::default()
    };
    match closeness {
        Closeness::None => {}
        Closeness::Required | Closeness::WithLeader => spec.topology = rule(true),
        Closeness::Preferred => spec.topology = rule(false),
        Closeness::RelaxToRack => spec.locality.relax = Reach::Rack,
        Closeness::PodAffinity => spec.constraints = Some(seeking_its_own(gang, rack)),
    }
    let leaders = u32::from(closeness == Closeness::WithLeader);
    for (cpu, count) in [(16, leaders), (6, MEMBERS - leaders)].into_iter().filter(|(_, count)| *count > 0) {
        let role = Some(RoleId::Workers(cpu.to_string().into()));
        let ask =
            scheduler.add_ask(application, AskSpec { request: resources(cpu, 1, 1), role, ..spec.clone() });
        scheduler.set_wanted(ask, count);
        scheduler.set_together(ask, count);
    }
}

/// In seconds, from the first submission to the last grant.
fn place_all(closeness: Closeness, rack_size: u32) -> f64 {
    let rack: Name = "rack".into();
    let (mut scheduler, started) = (cluster(rack_size, &rack), Instant::now());
    (0..GANGS).for_each(|gang| submit(&mut scheduler, gang, closeness, &rack));
    let gangs: Vec<Vec<Grant>> = (0..GANGS).map(|_| scheduler.grant(0)).collect();
    let took = started.elapsed().as_secs_f64();
    for gang in gangs {
        let racks: BTreeSet<u32> =
            gang.iter().map(|grant| grant.node.parse::<u32>().expect("a number") / rack_size).collect();
        assert_eq!(gang.len(), MEMBERS as usize, "{closeness:?}");
        assert!(closeness == Closeness::None || racks.len() == 1, "{closeness:?}: {racks:?}");
    }
    took
}

fn main() {
    use Closeness::*;
    let mut figures = Figures::default();
    for rack_size in [[40, 8]; RUNS].into_iter().flatten() {
        for closeness in [None, Required, Preferred, RelaxToRack, PodAffinity, WithLeader] {
            figures.add(format!("{closeness:?}, racks of {rack_size}"), place_all(closeness, rack_size));
        }
    }
    println!("# Seconds to place {GANGS} gangs of {MEMBERS} on {NODES} nodes\n{figures}");
}
