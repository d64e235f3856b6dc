import { ErrorCode, ProtocolError } from "../../protocol/errors.js";
import { messageText, type ResponseMessage } from "../../protocol/jsonrpc.js";
import { isJsonObject } from "../../protocol/messages.js";
import type { AuthInfo } from "../components/call.js";
import type { Logger } from "../components/logger.js";
import type { PendingRequest } from "../dispatch/pending-request.js";
import type { RunningCall } from "../dispatch/running-calls.js";
import type { ReplicaBus } from "../replica-bus.js";
import { type InputStrategy, type OpenInput, readAnswer, unanswered } from "./input-requests.js";
import type { PendingInputs } from "./pending-inputs.js";

const NO_STORE =
  "This answers a question of another process, which this server cannot reach because it has no `store`. " +
  "Replicas need one store that they share.";

/** Input on the revisions with sessions: a request goes down the call's stream, and its response comes to any replica. */
export class ServerInitiated {
  readonly #pending: PendingInputs;
  readonly #bus: ReplicaBus;
  readonly #log: Logger;
  /** By the id of the request that was sent. */
  readonly #sent = new Map<string, { connectionId: string | undefined; input: OpenInput; call: RunningCall }>();

  constructor(pending: PendingInputs, bus: ReplicaBus, log: Logger) {
    this.#log = log;
    this.#pending = pending;
    this.#bus = bus;
    bus.on("answer", ({ scope: connectionId, response, auth }) => this.receive(connectionId, response, auth));
  }

  strategyFor(call: RunningCall, { caller, session, writer }: PendingRequest): InputStrategy {
    const { connectionId } = session;
    const open = new Set<OpenInput>();
    let hasHungUp = false;
    // A stream cannot be resumed, so an answer could lead to no result that the client would get.
    writer.onHangUp(() => {
      hasHungUp = true;
      for (const input of open) input.reject(unanswered("the client has gone"));
    });
    return {
      client: caller.client,
      open: (input) => {
        if (writer.responseOnly) throw unanswered("there is no stream to the client on which to send it");
        if (session.inputEnded || hasHungUp) throw unanswered("the client has gone");
        const id = this.#bus.newId();
        const endWait = this.#pending.add(caller, input.reject);
        this.#sent.set(id, { connectionId, input, call });
        open.add(input);
        writer.send(messageText(input.request.method, input.request.params, id));
        return () => {
          endWait();
          open.delete(input);
          if (this.#sent.delete(id)) writer.send(messageText("notifications/cancelled", { requestId: id }));
        };
      },
    };
  }

  /** Takes a client's response, which counts only if the request was sent to that client. Gives why it is refused, if it is. */
  receive(connectionId: string, response: ResponseMessage, auth: AuthInfo | undefined): ProtocolError | undefined {
    const { id, result, error } = response;
    if (typeof id !== "string") return;
    const owner = this.#bus.ownerOf(id);
    if (owner && !this.#bus.connected) {
      this.#log({ level: "warning", message: NO_STORE });
      return new ProtocolError(ErrorCode.invalidRequest, NO_STORE, { status: 409 });
    }
    if (owner) return void this.#bus.send(owner, "answer", { scope: connectionId, response, auth });
    const sent = this.#sent.get(id);
    if (sent?.connectionId !== connectionId) return;
    this.#sent.delete(id);
    try {
      if (auth) sent.call.admitAnswer(auth);
    } catch (refusal) {
      sent.input.reject(refusal);
      return;
    }
    if (error === undefined) sent.input.resolve(readAnswer(sent.input.question, result));
    else
      sent.input.reject(unanswered(`the client said ${JSON.stringify(isJsonObject(error) ? error.message : error)}`));
  }
}
