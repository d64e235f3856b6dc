export { connect, type ConnectOptions, type TestClient } from "./connect.js";
export { textOf } from "./text-of.js";
export {
  type CallValue,
  type IsInjected,
  type IsMethod,
  provided,
  type Received,
  type SentArguments,
  type Unwrapped,
} from "../typed/types.js";
export type { CallTarget } from "./typed-call.js";
export { type StoreCheck, storeContract } from "./store-contract.js";
export { SUPPORTED_VERSIONS as revisions } from "../../toolkit.js";
