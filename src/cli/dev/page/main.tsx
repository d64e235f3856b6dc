/** The page of `plainmcp dev`: the activity page, and a pane in which to try each thing that the server offers. */
import "./no-eval.js";
import { showPage } from "../../../extensions/activity/page/app.js";
import { entriesOf, EntryPane } from "./entry-pane.js";
import { Repeat } from "./repeat.js";

showPage({
  Pane: EntryPane,
  Action: Repeat,
  itemsOf: (overview) =>
    entriesOf(overview).map(({ kind, name, details: { definition, findings } }) => ({
      kind,
      name,
      about: [definition.name, definition.title, definition.description].join(" "),
      findings: findings.length,
    })),
});
