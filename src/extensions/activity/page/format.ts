import type { Figures } from "../report.js";

const threeDigits = new Intl.NumberFormat(undefined, { maximumSignificantDigits: 3 });
const twoPlaces = new Intl.NumberFormat(undefined, { maximumFractionDigits: 2 });
const whole = new Intl.NumberFormat();
const percent = new Intl.NumberFormat(undefined, { style: "percent", maximumFractionDigits: 1 });
const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const calendar = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short", hourCycle: "h23" });
const day = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });

export const count = (value: number) => whole.format(value);
export const time = (at: number) => clock.format(at);
export const dateAndTime = (at: number) => calendar.format(at);
export const json = (value: unknown) => JSON.stringify(value, undefined, 2);

/** A time of day, with its date unless that is today. */
export function moment(at: number): string {
  return new Date(at).toDateString() === new Date().toDateString() ? time(at) : `${day.format(at)}, ${time(at)}`;
}

export function plural(value: number, noun: string): string {
  return `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
}

export function duration(ms: number): string {
  if (ms >= 3_600_000) return `${threeDigits.format(ms / 3_600_000)} h`;
  if (ms >= 120_000) return `${threeDigits.format(ms / 60_000)} min`;
  if (ms >= 1000) return `${threeDigits.format(ms / 1000)} s`;
  return `${(ms < 1 ? twoPlaces : threeDigits).format(ms)} ms`;
}

export function errorRate({ calls, errors }: Figures): string {
  return errors > 0 && errors < calls / 1000 ? `< ${percent.format(0.001)}` : percent.format(errors / calls);
}
