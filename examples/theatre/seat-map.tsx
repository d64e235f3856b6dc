import type { ViewProps } from "plainmcp/view";
import { useState } from "preact/hooks";
import type { bookSeat, seatMap } from "./box-office.js";
import stage from "./stage.svg";
import "./seat-map.css";

export default function SeatMap({ result, call, host }: ViewProps<typeof seatMap, { bookSeat: typeof bookSeat }>) {
  const [mine, setMine] = useState<string[]>([]);
  const [notice, setNotice] = useState("Choose a seat.");
  const times = new Intl.DateTimeFormat(host.locale, {
    dateStyle: "medium",
    timeStyle: "short",
    timeZone: host.timeZone,
  });

  async function book(seat: string) {
    try {
      const { payBy } = await call("bookSeat", result.showId, seat);
      setMine((seats) => [...seats, seat]);
      setNotice(`${seat} is yours. Pay by ${times.format(payBy)}.`);
    } catch (error) {
      return setNotice((error as Error).message);
    }
    await host.updateModelContext(`The user has booked ${[...mine, seat].join(", ")} for ${result.title}.`);
  }

  return (
    <main>
      <h1>{result.title}</h1>
      <p>{times.format(result.startsAt)}</p>
      <img src={stage} alt="The stage" />
      <div class="seats">
        {result.seats.map(({ id, isTaken }) => (
          <button key={id} disabled={isTaken} aria-pressed={mine.includes(id)} onClick={() => void book(id)}>
            {id}
          </button>
        ))}
      </div>
      <output>{notice}</output>
    </main>
  );
}
