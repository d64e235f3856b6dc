/** Small copies of what callers send and tools return, which may be of any size. */

const MAX_CHARACTERS = 8000;
const MAX_DEPTH = 32;
/** What each member is charged for its punctuation. */
const MEMBER_COST = 8;
/** An object that is cut keeps only as many members as can have this much each. */
const LEAST_SHARE = 24;

/** The start of `text`. It is a copy, since a slice would keep all of the original in memory. */
export function clip(text: string, length: number): string {
  return structuredClone(startOf(text, length));
}

/**
 * A copy of a JSON value of at most a few kilobytes, in which "…" stands for what is left out. The members of an object
 * share the room, so a long one does not push out those after it.
 */
export function excerpt(value: unknown): unknown {
  const whole = new Copier(false);
  const copy = whole.copy(value, MAX_CHARACTERS, 0);
  return whole.used <= MAX_CHARACTERS ? copy : new Copier(true).copy(value, MAX_CHARACTERS, 0);
}

class Copier {
  /** The characters copied so far. Unless it shares, it counts all of a string that it has cut. */
  used = 0;
  /** Whether each member gets only its share of the room, and not all that is left. */
  readonly #shares: boolean;

  constructor(shares: boolean) {
    this.#shares = shares;
  }

  copy(item: unknown, room: number, depth: number): unknown {
    if (typeof item === "string" || typeof item === "bigint") return this.#text(String(item), room);
    if (typeof item !== "object" || item === null) return item;
    if (depth > MAX_DEPTH) return "…";
    const end = this.used + room;
    return Array.isArray(item) ? this.#array(item, end, depth + 1) : this.#object(item, end, depth + 1);
  }

  #text(whole: string, room: number): string {
    const start = startOf(whole, Math.max(Math.floor(room), 0));
    this.used += (this.#shares ? start : whole).length;
    return start;
  }

  #array(items: unknown[], end: number, depth: number): unknown[] {
    const copies: unknown[] = [];
    for (const item of items) {
      if ((this.used += MEMBER_COST) > end) return [...copies, "…"];
      const isSharing = this.#shares && copies.length < items.length - 1;
      copies.push(this.copy(item, (end - this.used) / (isSharing ? 2 : 1), depth));
    }
    return copies;
  }

  #object(object: object, end: number, depth: number): object {
    const all = Object.keys(object);
    const most = Math.max((end - this.used) / (this.#shares ? LEAST_SHARE : MEMBER_COST), 0);
    const members = all.slice(0, most).map((key) => ({ key, value: Reflect.get(object, key) as unknown }));
    // The shortest go first, so that the longer ones get the room that those leave.
    const inTurn = this.#shares ? members.toSorted((a, b) => roughSize(a.value) - roughSize(b.value)) : members;
    for (const [index, member] of inTurn.entries()) {
      const memberEnd = this.#shares ? this.used + (end - this.used) / (inTurn.length - index) : end;
      member.key = this.#text(member.key, memberEnd - (this.used += MEMBER_COST));
      member.value = this.copy(member.value, memberEnd - this.used, depth);
    }
    if (members.length < all.length) {
      members.push({ key: "…", value: "…" });
      this.used += MEMBER_COST;
    }
    return Object.fromEntries(members.map(({ key, value }) => [key, value]));
  }
}

function startOf(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length)}…` : text;
}

/** An object or an array is taken to be of middling size, since measuring it would cost as much as copying it. */
function roughSize(value: unknown): number {
  return typeof value === "string" ? value.length : typeof value === "object" && value ? MAX_CHARACTERS / 8 : 0;
}
