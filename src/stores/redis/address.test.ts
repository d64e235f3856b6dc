// These only read URLs, and connect to nothing.
import fc from "fast-check";
import { expect, test } from "vitest";
import { noise, settings } from "../../../test/support/fuzz.js";
import { Address } from "./address.js";

const read = (url, options = {}) => {
  try {
    return new Address(url, options).clientOptions;
  } catch (error) {
    return error;
  }
};

test("a password is read whole, or its URL is refused without quoting it", () => {
  const password = fc
    .array(fc.oneof(noise, fc.constantFrom("123", "/0")), { minLength: 1, maxLength: 4 })
    .map((pieces) => `${pieces.join("")}SECRET`);
  const property = fc.property(password, fc.boolean(), (given, isEncoded) => {
    const text = given.toWellFormed();
    const outcome = read(`redis://user:${isEncoded ? encodeURIComponent(text) : text}@cache.example:6380/2`);
    if (isEncoded) expect(outcome.password).toBe(text);
    if (outcome instanceof Error)
      expect([outcome.name, outcome.message.includes("SECRET")]).toEqual(["StartupError", false]);
    else expect(outcome).toMatchObject({ host: "cache.example", port: 6380, db: 2, username: "user" });
  });
  fc.assert(property, settings(500));
});

test("each member of a query takes effect, or the URL is refused", () => {
  const name = fc.constantFrom("db", "family", "tls", "host", "port", "password", "username", "connectionName");
  const property = fc.property(
    name,
    fc.oneof(noise, fc.constantFrom("0", "4", "6", "true", "-1", "1.5")),
    (key, value) => {
      const query = new URLSearchParams({ [key]: value });
      fc.pre(value !== "" && !(key === "tls" && value === "0"));
      const outcome = read(`redis://cache.example?${query}`);
      if (outcome instanceof Error) expect(outcome.name).toBe("StartupError");
      else
        expect(String(outcome[key])).toBe(
          /db|family/.test(key) ? String(Math.abs(Math.trunc(Number(value))) || 0) : query.get(key),
        );
    },
  );
  fc.assert(property, settings(300));
});

test.each([
  ["redis://user:12#34@cache.example", "percent-encoded"],
  ["redis://user:12?34@cache.example", "percent-encoded"],
  ["redis://cache.example?tls=true", "rediss://"],
  ["redis://cache.example?db=two", "whole number"],
])("%s is refused", (url, words) => expect(read(url).message).toContain(words));
