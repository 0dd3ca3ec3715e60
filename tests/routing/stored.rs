//! Today's router, on what each release stored at a hub and its member.

use bobbin::engine::{Kind, Verb};

use super::network::HUB_ID;
use super::world::*;
use crate::releases::releases;

#[test]
fn after_an_upgrade_a_routed_application_keeps_its_copy_follows_it_and_takes_it_along() {
    for mut release in releases() {
        for (_, copy) in &mut release.member {
            copy.pointer_mut("/metadata/labels/bobbin.dev~1hub")
                .into_iter()
                .for_each(|id| *id = HUB_ID.into());
        }
        let member = ("member-1", release.resume(&release.member));
        let mut world = World::of(0, release.resume(&release.hub).store, [member].into());
        let (routed, stored) =
            (target(Kind::Application, "routed"), world.status(Kind::Application, "routed"));
        assert_eq!(stored["phase"], "Running");
        assert_eq!(
            world.member("member-1").get(&routed).unwrap()["metadata"]["uid"],
            stored["routing"]["copyUid"]
        );

        world.hub.execute(&routed, &Verb::MergePatch(json!({"spec": {"kill": true}})));
        world.run_for(5000);
        assert_eq!(world.status(Kind::Application, "routed")["phase"], "Killed");
        world.hub.delete(&routed);
        world.run_for(5000);
        assert!(world.hub.get(&routed).is_none() && world.member("member-1").get(&routed).is_none());
    }
}
