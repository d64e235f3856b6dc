/** The bridge's schemas would try `eval` as they load, which the page's policy forbids. Import this before it. */
import { config } from "zod/v4/core";

config({ jitless: true });
