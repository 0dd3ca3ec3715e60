//! Today's CRDs, on what each release stored.

use bobbin::api::API_VERSION;

use crate::releases::releases;
use crate::support::*;

#[test]
fn every_stored_spec_and_status_is_still_valid_and_loses_no_field() {
    for (kind, stored) in releases().flat_map(|release| [release.hub, release.member]).flatten() {
        if kind.api_version() != API_VERSION {
            continue;
        }
        // It never waits, so no operator starts.
        let (c, name) = (cluster(0), text(&stored["metadata"]["name"]));
        c.create(kind, &name, stored["spec"].clone());
        c.patch(kind, &name, json!({"status": stored["status"]}));
        let kept = c.get(kind, &name);
        assert!(
            shows(&kept, &json!({"spec": stored["spec"], "status": stored["status"]})),
            "{kept}\nwas {stored}"
        );
        c.delete(kind, &name);
    }
}
