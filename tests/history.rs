//! The history of a simulated cluster, in a real SQLite and a real PostgreSQL database.

#[path = "support/manifests.rs"]
#[allow(dead_code, reason = "it is shared with other tiers")]
mod manifests;
#[path = "support/postgres.rs"]
mod postgres_server;
mod history {
    pub mod bench;
    pub mod records;
    pub mod stored;
    pub mod usage;
}

/// Runs each of these claims on both databases.
macro_rules! on_both {
    ($($file:ident::$claim:ident),* $(,)?) => {
        mod sqlite {
            $(#[test] fn $claim() { crate::history::$file::$claim(crate::history::bench::Bench::sqlite()) })*
        }
        mod postgres {
            $(#[test] fn $claim() { crate::history::$file::$claim(crate::history::bench::Bench::postgres()) })*
        }
    };
}

on_both! {
    records::a_deleted_application_keeps_its_attempts_waits_moves_and_failed_containers,
    records::a_lone_pod_is_recorded_in_the_queue_that_it_was_granted_in,
    records::a_pod_that_is_relabelled_into_or_out_of_a_group_is_charged_once,
    records::a_pod_that_waited_alone_is_closed_when_it_goes_whatever_its_labels,
    records::a_pod_cannot_name_a_queue_to_pay_for_it,
    records::an_application_that_leaves_its_pods_running_is_incomplete,
    records::what_went_unseen_is_incomplete_and_counts_only_as_far_as_it_was_seen,
    records::endings_that_a_status_could_not_hold_are_counted_as_missed,
    records::a_namesake_has_a_record_and_an_id_of_its_own,
    records::users_text_stays_text,
    records::pages_neither_repeat_nor_skip_a_record,
    records::the_retention_takes_what_is_old_and_gone_and_gives_no_id_twice,
    records::a_queues_chart_averages_its_levels_once_however_many_replicas_write,
    usage::a_period_is_split_to_the_second_through_days_and_while_work_runs,
    usage::a_move_splits_usage_between_the_queues,
    usage::preempted_work_is_shown_apart,
    usage::what_ran_unseen_has_its_whole_total_and_is_doubted_only_at_an_edge,
    usage::however_writes_are_repeated_split_and_raced_the_sum_is_that_of_the_statuses,
    stored::each_stored_database_opens_whole,
}
