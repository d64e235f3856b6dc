import { type DateOnly, type Int, ToolError } from "plainmcp";

export interface Show {
  id: Int;
  title: string;
  startsAt: Date;
  /** Price in EUR */
  price: number;
  /** Seats that are neither sold nor held for the cast. */
  freeSeats: Int;
}

export interface Seat {
  id: string;
  isTaken: boolean;
}

const TITLES = ["The Tempest", "Hedda Gabler", "The Seagull", "Antigone", "Tartuffe", "Woyzeck"];
const SEATS = [..."ABCDE"].flatMap((row) => Array.from({ length: 8 }, (_, at) => `${row}${at + 1}`));

/** Made-up shows, with some of their seats sold. */
const shows = TITLES.map((title, at) => ({
  id: 101 + at,
  title,
  startsAt: new Date(Date.UTC(2027, 2, 5 + at * 3, 19, 30)),
  price: 18.5 + ((at * 7) % 12),
  taken: new Set(SEATS.filter((_, seat) => (seat * 7 + at) % 9 <= at)),
}));

function showWith(id: number) {
  const show = shows.find((each) => each.id === id);
  if (!show) throw new ToolError(`There is no show ${id}. Try listShows.`);
  return show;
}

/** List the coming shows. */
export function listShows(): Show[] {
  return shows.map((show) => ({ ...show, freeSeats: SEATS.length - show.taken.size }));
}

/** Count the tickets that were sold on each day of February. */
export function ticketSales(): { day: DateOnly; online: Int; atTheDoor: Int }[] {
  return Array.from({ length: 28 }, (_, at) => ({
    day: `2027-02-${String(at + 1).padStart(2, "0")}`,
    online: 20 + at * 2 + ((at * 13) % 17),
    atTheDoor: 8 + ((at * 5) % 7) * 3,
  }));
}

/**
 * Let the user choose seats for a show.
 * @param showId From listShows.
 */
export function seatMap(showId: Int): { showId: Int; title: string; startsAt: Date; seats: Seat[] } {
  const { title, startsAt, taken } = showWith(showId);
  return { showId, title, startsAt, seats: SEATS.map((id) => ({ id, isTaken: taken.has(id) })) };
}

/** Book one seat. */
export function bookSeat(showId: Int, seat: string): { seat: string; payBy: Date } {
  const { taken, startsAt } = showWith(showId);
  if (!SEATS.includes(seat) || taken.has(seat)) throw new ToolError(`Seat ${seat} is not free.`);
  taken.add(seat);
  return { seat, payBy: new Date(startsAt.getTime() - 3_600_000) };
}
