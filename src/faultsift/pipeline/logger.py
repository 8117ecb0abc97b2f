"""A Snakemake logger plug-in that says little. Run as a module, it starts Snakemake with itself.

Each job prints its own line. Snakemake's whole log stays in ``.snakemake/log``.
"""

import logging
import sys
from typing import Any

from snakemake.cli import main
from snakemake.common import NOTHING_TO_BE_DONE_MSG
from snakemake.jobs import GroupJob
from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent
from snakemake_interface_logger_plugins.registry import LoggerPluginRegistry

from faultsift.core.progress import write_line

_STEPS = 10
_LOG_GROUP_ERROR = GroupJob.log_error


class LogHandler(LogHandlerBase):
    """Shows the count of jobs, each tenth of the way, warnings, and why a job failed."""

    writes_to_stream = has_filter = has_formatter = True
    writes_to_file = needs_rulegraph = False
    _has_failed = False

    def emit(self, record: logging.LogRecord) -> None:
        fields = vars(record)
        match fields.get("event"):
            case LogEvent.PROGRESS:
                done, total = fields["done"], fields["total"]
                if done * _STEPS // total > (done - 1) * _STEPS // total:
                    write_line(f"[{done} of {total} jobs done]")
            case LogEvent.JOB_ERROR:
                self._has_failed = True
                _tell_failure(f"A job of the rule {fields['rule_name']}", fields, fields["log"])
            case LogEvent.GROUP_ERROR:
                self._has_failed = True
                _tell_failure(f"A submission of the group {fields['groupid']}", fields, fields["aux_logs"])
            case LogEvent.ERROR if self._has_failed or fields.get("exception") == "RuleException":
                pass  # the job has said why
            case event:
                is_news = event == LogEvent.RUN_INFO or record.msg == NOTHING_TO_BE_DONE_MSG
                if is_news or (record.levelno >= logging.WARNING and not self._has_failed):
                    write_line(record.getMessage().rstrip())


def _tell_failure(what: str, fields: dict[str, Any], logs: list[str]) -> None:
    """A job that a cluster refuses or kills writes no log of its own, so only this message says why."""
    reason = (fields.get("rule_msg") or "").partition("For further error details")[0].strip()
    write_line(f"{what} failed." + (f" See {' and '.join(logs)}" if logs else ""))
    if reason:
        write_line(reason)


def _log_group_error(job: GroupJob, msg: str | None = None, **details: Any) -> None:
    """Snakemake leaves the executor's message out of a group's record."""
    _LOG_GROUP_ERROR(job, rule_msg=msg, **details)


if __name__ == "__main__":
    GroupJob.log_error = _log_group_error
    LoggerPluginRegistry().register_plugin("faultsift", sys.modules[__name__])
    main([*sys.argv[1:], "--logger", "faultsift"])
