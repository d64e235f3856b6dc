/** The second script of the page of a table or a chart. */
import { render } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { PageSettings } from "../settings.js";
import { sheetOf } from "./cells.js";
import { Chart } from "./chart.js";
import type { Props } from "./globals.js";
import { plotOf } from "./plot.js";
import { Table } from "./table.js";

function BuiltInView({ result, host, settings: { title, layout, chart } }: Props & { settings: PageSettings }) {
  const sheet = useMemo(() => sheetOf(result, layout!, host), [result, host.locale, host.timeZone]);
  const plot = useMemo(() => (chart && sheet.rowCount > 0 ? plotOf(sheet, chart) : undefined), [sheet]);
  const [showsTable, setShowsTable] = useState(false);
  return (
    <>
      <header>
        <h1>{title}</h1>
        {plot && (
          <button type="button" onClick={() => setShowsTable(!showsTable)}>
            {showsTable ? "Show chart" : "Show table"}
          </button>
        )}
      </header>
      {sheet.summary.length > 0 && (
        <dl class="summary">
          {sheet.summary.map((cells, at) => (
            <div key={at} title={cells.description}>
              <dt>{cells.heading}</dt>
              <dd>{cells.text(0)}</dd>
            </div>
          ))}
        </dl>
      )}
      {sheet.rowCount === 0 ? (
        <p class="note">No rows.</p>
      ) : plot && !showsTable ? (
        <Chart title={title} plot={plot} host={host} />
      ) : (
        <Table title={title} sheet={sheet} host={host} />
      )}
    </>
  );
}

plainmcpView((root, settings) => (props) => render(<BuiltInView {...props} settings={settings} />, root));
