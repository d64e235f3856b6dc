import { bearer } from "plainmcp/auth";

export const auth = bearer((token) => (token === "key" ? { subject: "bench", scopes: ["sums"] } : null));
