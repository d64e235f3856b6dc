import type { ActionProps } from "../../../extensions/activity/page/app.js";
import { json } from "../../../extensions/activity/page/format.js";
import { linkTo } from "../../../extensions/activity/page/navigation.js";
import type { Repeatable } from "../../../extensions/activity/report.js";
import { isJsonObject } from "../../../protocol/messages.js";
import type { DevOverview } from "../page-messages.js";
import { chooseCaller, chosenCaller } from "./caller.js";
import { ignoreDoubleClick } from "./schema-form.js";
import { start, trialOf } from "./trials.js";

/** Fills in a tool's form with a call from the feed and with its caller, and makes that call again. */
export function Repeat({ call, overview }: ActionProps) {
  if (call.repeat === undefined) return <p class="muted">It was not kept exactly, so it cannot be repeated.</p>;

  function repeat(): void {
    const { name, arguments: args, ...caller } = JSON.parse(call.repeat!) as Repeatable;
    const selection = { kind: "tool", name } as const;
    const trial = trialOf(selection);
    location.assign(linkTo(name));
    // The tool's pane then shows the call that is in the way.
    if (trial.run?.isOver === false) return;
    trial.draft = isJsonObject(args) ? { value: args } : { value: {}, json: json(args) };
    chooseCaller(caller);
    start(selection, args, chosenCaller(), (overview as DevOverview).questionTimeoutMs);
  }

  return (
    <div class="actions" onClickCapture={ignoreDoubleClick}>
      <button type="button" onClick={repeat}>
        Repeat
      </button>
    </div>
  );
}
