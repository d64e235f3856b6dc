import { type Holder, type Limits, Shares, unanswered } from "../../toolkit.js";

/** A run's place among the tasks that work, or among those that wait for an answer. */
export interface WorkerSlot {
  /** Frees its worker for as long as it waits for an answer. Throws if too many tasks already do. */
  startWaiting(): void;
  /** Resolves when it has a worker again. */
  resume(): Promise<void>;
  release(): void;
}

/** Shares out `limits.maxRunningTasks` among callers. A task that waits for an answer holds none of it. */
export class Slots {
  readonly #limits: Limits;
  readonly #working = new Shares();
  readonly #waiting = new Shares();
  readonly #wanting = new Set<{ holder: Holder; grant(release: () => void): void }>();

  constructor(limits: Limits) {
    this.#limits = limits;
  }

  get hasFreeWorker(): boolean {
    return this.#working.total < this.#limits.maxRunningTasks;
  }

  /** Whether every worker is taken, and yet this caller has less than its share, so that its task should not queue. */
  isOwedWorker(holder: Holder): boolean {
    const { maxRunningTasks } = this.#limits;
    return this.#working.total >= maxRunningTasks && this.#working.hasRoom(holder, 1, maxRunningTasks);
  }

  /** Resolves when there is a worker for this caller. */
  async take(holder: Holder): Promise<WorkerSlot> {
    let release = await this.#takeWorker(holder);
    let state: "working" | "waiting" | "released" = "working";
    let resuming: Promise<void> | undefined;
    return {
      startWaiting: () => {
        if (state !== "working") return;
        const { maxOpenQuestions } = this.#limits;
        if (!this.#waiting.hasRoom(holder, 1, maxOpenQuestions))
          throw unanswered(`${maxOpenQuestions} other tasks wait for one, which is the limit`);
        release();
        [state, release] = ["waiting", this.#waiting.take(holder, 1)];
      },
      resume: async () => {
        if (state !== "waiting") return;
        await (resuming ??= this.#takeWorker(holder).then((releaseWorker) => {
          resuming = undefined;
          if (state === "released") return releaseWorker();
          release();
          [state, release] = ["working", releaseWorker];
        }));
      },
      release() {
        state = "released";
        release();
      },
    };
  }

  #takeWorker(holder: Holder): Promise<() => void> {
    return new Promise((grant) => {
      this.#wanting.add({ holder, grant });
      this.#grantWorkers();
    });
  }

  #grantWorkers(): void {
    for (const wanting of this.#wanting) {
      if (!this.#working.hasRoom(wanting.holder, 1, this.#limits.maxRunningTasks)) continue;
      this.#wanting.delete(wanting);
      const release = this.#working.take(wanting.holder, 1);
      wanting.grant(() => {
        release();
        this.#grantWorkers();
      });
    }
  }
}
