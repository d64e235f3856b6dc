// One shape, with the same rules, in each way that a backend states them.
import { initTRPC } from "@trpc/server";
import { IsEmail, IsIn, IsInt, IsOptional, IsString, IsUUID, Max, MaxLength, Min } from "class-validator";
import * as v from "valibot";
import { z } from "zod";

const BOARDS = ["none", "half", "full"] as const;

const InZod = z.object({
  id: z.uuid(),
  guest: z.object({ name: z.string().max(80), email: z.email() }),
  nights: z.number().int().min(1).max(30),
  board: z.enum(BOARDS),
  note: z.string().optional(),
});

const InValibot = v.object({
  id: v.pipe(v.string(), v.uuid()),
  guest: v.object({ name: v.pipe(v.string(), v.maxLength(80)), email: v.pipe(v.string(), v.email()) }),
  nights: v.pipe(v.number(), v.integer(), v.minValue(1), v.maxValue(30)),
  board: v.picklist(BOARDS),
  note: v.optional(v.string()),
});

class Guest {
  @MaxLength(80) name!: string;
  @IsEmail() email!: string;
}

class AsClass {
  @IsUUID() id!: string;
  guest!: Guest;
  @IsInt() @Min(1) @Max(30) nights!: number;
  @IsIn(BOARDS) board!: (typeof BOARDS)[number];
  @IsOptional() @IsString() note?: string;
}

const nightsOf = (bookings: { nights: number }[]) => bookings.reduce((total, { nights }) => total + nights, 0);

export const validated = {
  nightsInZod: (bookings: z.infer<typeof InZod>[]) => nightsOf(bookings),
  nightsInValibot: (bookings: v.InferOutput<typeof InValibot>[]) => nightsOf(bookings),
  nightsInClasses: (bookings: AsClass[]) => nightsOf(bookings),
};

const t = initTRPC.create();

export const router = t.router({
  nights: t.procedure.input(z.object({ bookings: z.array(InZod) })).query(({ input }) => nightsOf(input.bookings)),
});
