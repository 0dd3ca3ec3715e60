"""Uses the server at URL as yarn-api-client would a ResourceManager: client.py URL TOKEN"""

import sys

from requests.auth import HTTPBasicAuth
from yarn_api_client import ResourceManager


def main(url: str, token: str) -> None:
    manager = ResourceManager([url], auth=HTTPBasicAuth("me", token))
    assert manager.cluster_information().data["clusterInfo"]["haState"] == "ACTIVE"
    assert manager.cluster_metrics().data["clusterMetrics"]["totalVirtualCores"] == 8
    assert manager.cluster_application_statistics(["RUNNING"], ["SPARK"]).data["appStatInfo"]["statItem"][0]["count"] == 1
    nodes = manager.cluster_nodes(["RUNNING"]).data["nodes"]["node"]
    assert manager.cluster_node(nodes[0]["id"]).data["node"]["nodeHostName"] == "n1"
    leaf = manager.cluster_scheduler_queue("c")
    assert manager.cluster_scheduler_queue_availability(manager.cluster_queue_partition(leaf, ""), 95)

    running = manager.cluster_applications(states=["RUNNING"], user="alice").data["apps"]["app"]
    edited = next(each["id"] for each in running if each["name"] == "edited")
    attempt = manager.cluster_application_attempts(edited).data["appAttempts"]["appAttempt"][0]
    assert manager.cluster_application_attempt_info(edited, attempt["appAttemptId"]).data["appAttempt"] == attempt
    manager.cluster_change_application_queue(edited, "c")
    manager.cluster_change_application_priority(edited, 5)
    manager.cluster_update_application_timeout(edited, "LIFETIME", "2999-01-01T00:00:00.000+0530")
    assert manager.cluster_application_timeout(edited, "LIFETIME").data["timeout"]["expiryTime"].startswith("2998-12-31T18:30")
    after = manager.cluster_application(edited).data["app"]
    manager.cluster_application_kill(edited)
    print(f"{len(nodes)} nodes, {len(running)} running, edited is in {after['queue']} with priority {after['priority']}")


main(*sys.argv[1:])
