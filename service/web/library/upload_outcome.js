// What became of each file of an upload.

import { capitalised, count } from "../format.js";
import { row } from "./row.js";

function filesOf({ files, failed, error }) {
  const failures = [...failed]; // In the files' order, and two files may have one name.
  return files.map((file) => {
    const hasFailure = file.state === "failed" && failures[0]?.path === file.name;
    return { ...file, reason: hasFailure ? failures.shift().reason : error };
  });
}

/** `unsent` holds the files that reached no job, each `{name, state, reason}` like a job's own. */
export function outcomeRows(jobs, unsent) {
  const files = [...jobs.flatMap(filesOf), ...unsent];
  const [added, known, failed, cancelled] =
    ["added", "known", "failed", "cancelled"].map((state) => files.filter((file) => file.state === state));
  const names = (some) => some.map(({ name }) => name).join(", ");
  return [
    added.length && row("check", `${count(added.length, "photo")} added`, "Ready to search."),
    !added.length && files.length && row("info", "No photos added", []),
    known.length && row("copies", `${count(known.length, "photo is", "photos are")} in the library already`, names(known)),
    cancelled.length && row("alert", `Stopped: ${count(cancelled.length, "file was", "files were")} not added`, names(cancelled)),
    ...failed.map(({ name, reason }) => row("alert", `${name} was not added`, capitalised(reason ?? ""))),
  ].filter(Boolean);
}
