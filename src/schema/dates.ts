/** RFC 3339 dates and times. `Date.parse` will not do: it takes 30 February, and guesses a missing offset. */

const DATE = /^\d{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])/;
const TIME = /(?:[01]\d|2[0-3]):[0-5]\d:(?:[0-5]\d|60)(?:\.\d+)?(?:z|[+-](?:[01]\d|2[0-3])(?::?[0-5]\d)?)$/iy;
const MINUTES_PER_DAY = 1440;
export const MS_PER_DAY = 86_400_000;
/** From 1 March of the year -400 to 1970-01-01. Counting from there keeps every number positive. */
const EPOCH_DAY = 865_565;

/** The number that the digits from `start` to `end` spell. Reading them in place is far faster than capturing them. */
function digits(text: string, start: number, end: number): number {
  let value = 0;
  for (let at = start; at < end; at++) value = value * 10 + text.charCodeAt(at) - 0x30;
  return value;
}

/** The time value of UTC midnight on the date with which `text` begins, or NaN. */
function startOfDay(text: string): number {
  if (!DATE.test(text)) return NaN;
  const year = digits(text, 0, 4);
  const month = digits(text, 5, 7);
  const day = digits(text, 8, 10);
  const days = firstOfMonth(year, month) + day - 1;
  return day <= 28 || days < firstOfMonth(year, month + 1) ? days * MS_PER_DAY : NaN;
}

/** Days from 1970-01-01 to the first of a month, where 13 is the next January. Faster than `Date.UTC`. */
function firstOfMonth(year: number, month: number): number {
  // Years that begin in March end with their leap day.
  const years = year + (month < 3 ? 399 : 400);
  const centuries = (years / 100) | 0;
  const leapDays = (years >> 2) - centuries + (centuries >> 2);
  return years * 365 + leapDays + (((153 * ((month + 9) % 12) + 2) / 5) | 0) - EPOCH_DAY;
}

/** Milliseconds from UTC midnight to the time that runs from `at` to the end of `text`, or NaN. */
function timeOfDay(text: string, at: number): number {
  TIME.lastIndex = at;
  if (!TIME.test(text)) return NaN;
  const { length } = text;
  let zoneAt = length - 1;
  while (isDigitOrColon(text.charCodeAt(zoneAt))) zoneAt--;
  const offsetHours = zoneAt + 1 < length ? digits(text, zoneAt + 1, zoneAt + 3) : 0;
  const offsetMinutes = zoneAt + 3 < length ? digits(text, length - 2, length) : 0;
  const offset = (text[zoneAt] === "-" ? -1 : 1) * (offsetHours * 60 + offsetMinutes);
  const minutes = digits(text, at, at + 2) * 60 + digits(text, at + 3, at + 5) - offset;
  const second = digits(text, at + 6, at + 8);
  // A leap second can only end a UTC day.
  if (second === 60 && (minutes + 1) % MINUTES_PER_DAY !== 0) return NaN;
  const fractionEnd = Math.min(zoneAt, at + 12);
  let milliseconds = digits(text, at + 9, fractionEnd);
  for (let place = fractionEnd; place < at + 12; place++) milliseconds *= 10;
  return (minutes * 60 + second) * 1000 + milliseconds;
}

function isDigitOrColon(code: number): boolean {
  return code >= 0x30 && code <= 0x3a;
}

function instant(text: string): number {
  const separator = text[10];
  return separator === "T" || separator === "t" || separator === " " ? startOfDay(text) + timeOfDay(text, 11) : NaN;
}

export function isDate(text: string): boolean {
  return text.length === 10 && !Number.isNaN(startOfDay(text));
}

export function isTime(text: string): boolean {
  return !Number.isNaN(timeOfDay(text, 0));
}

export function isDateTime(text: string): boolean {
  return !Number.isNaN(instant(text));
}

/** Reads a date and time with an offset, or a bare date as UTC midnight. */
export function parseDate(text: string): Date | undefined {
  const time = text.length === 10 ? startOfDay(text) : instant(text);
  return Number.isNaN(time) ? undefined : new Date(time);
}

/** Whether RFC 3339 can write `date`: it is valid, and its year has four digits. */
export function isWritable(date: Date): boolean {
  const time = date.getTime();
  return time >= -62_167_219_200_000 && time < 253_402_300_800_000;
}

/** The date that is `days` after 1970-01-01, from the year 0 on. Several times faster than the getters of `Date`. */
export function calendarDate(days: number): { year: number; month: number; day: number } {
  const elapsed = (days | 0) + EPOCH_DAY;
  const century = ((4 * elapsed + 3) / 146_097) | 0;
  const dayOfCentury = ((4 * elapsed + 3) % 146_097) >> 2;
  const yearOfCentury = ((4 * dayOfCentury + 3) / 1461) | 0;
  const dayOfYear = ((4 * dayOfCentury + 3) % 1461) >> 2;
  const sinceMarch = ((5 * dayOfYear + 2) / 153) | 0;
  return {
    year: century * 100 + yearOfCentury - (sinceMarch < 10 ? 400 : 399),
    month: ((sinceMarch + 2) % 12) + 1,
    day: dayOfYear - (((153 * sinceMarch + 2) / 5) | 0) + 1,
  };
}
