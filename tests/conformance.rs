//! Bobbin against Hadoop's own CapacityScheduler, on the same scenario files. `docs/conformance.md`
//! has the method.

mod conformance {
    pub mod answers;
    pub mod differences;
    pub mod generator;
    pub mod hadoop;
    pub mod standing;
    pub mod tree;
    pub mod workload;
}

use conformance::{answers, differences, generator, hadoop, standing};

#[test]
#[ignore = "needs Java and Maven: make conformance"]
fn hadoop_answers_again() {
    hadoop::record((0..generator::COUNT).map(generator::scenario).chain(differences::scenarios()).collect());
}

#[test]
fn explore() {
    let answers = answers::Answers::read();
    std::thread::scope(|scope| {
        for half in 0..2 {
            let answers = &answers;
            scope.spawn(move || {
                for seed in (half..generator::COUNT).step_by(2) {
                    let scenario = generator::scenario(seed);
                    match answers.of(&scenario) {
                        None => println!("{} UNSETTLED", scenario.name),
                        Some(hadoop) => {
                            let d = answers::disagreements(&hadoop, &standing::after(&scenario));
                            println!(
                                "{} {}",
                                scenario.name,
                                if d.is_empty() {
                                    "OK".into()
                                } else {
                                    d.iter().map(|d| d.to_string()).collect::<Vec<_>>().join("; ")
                                }
                            );
                        }
                    }
                }
            });
        }
    });
}
