import path from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { packedProject } from "../support/packed.js";
import { CLI, sharedOverStdio } from "./backends.js";

const FILES = {
  "package.json": { type: "module" },
  "tsconfig.json": {
    compilerOptions: {
      strict: true,
      module: "nodenext",
      target: "es2022",
      types: ["node"],
      skipLibCheck: true,
      experimentalDecorators: true,
      emitDecoratorMetadata: true,
      useDefineForClassFields: false,
    },
  },
  "database.ts": `
    import { PGlite } from "@electric-sql/pglite";
    import { PGLiteSocketServer } from "@electric-sql/pglite-socket";
    const db = await PGlite.create();
    await db.exec(\`
      create table teams (id int primary key, title text);
      create table users (id int primary key, name text, password text, card text, note text, joined timestamptz, team_id int);
      insert into teams values (7, 'engines');
      insert into users values (1, 'ada', 'hunter2', 'hunter2-4242', 'hunter2', '2024-03-01T00:00:00Z', 7);\`);
    const server = new PGLiteSocketServer({ db, host: "127.0.0.1", port: 0, maxConnections: 20 });
    await server.start();
    export const url = "postgres://postgres@" + server.getServerConn() + "/postgres";`,
  "mongoose.ts": `
    import mongoose, { Schema, type InferSchemaType, type Types } from "mongoose";
    const schema = new Schema(
      {
        name: { type: String, required: true },
        password: { type: String, required: true },
        joined: { type: Date, required: true },
        scores: { type: Map, of: Number },
        keys: [new Schema({ label: String, secret: String }, { _id: false, toJSON: { transform: (_, { label }) => ({ label }) } })],
      },
      { toJSON: { transform: (_, { password, __v, ...rest }) => rest } },
    );
    const User = mongoose.model("User", schema);
    type Row = InferSchemaType<typeof schema>;
    const find = () =>
      User.hydrate({
        _id: "65e11a800000000000000001", __v: 0, name: "ada", password: "hunter2", joined: "2024-03-01T00:00:00Z",
        scores: { maths: 9 }, keys: [{ label: "laptop", secret: "hunter2" }],
      });
    export const isOwn = (id: Types.ObjectId) => id.equals(find()._id);
    export const document = () => find();
    export const asInterface = (): { id: string; password?: string; joined: Date; scores?: Map<string, number> | null } => find();
    export const withHidden = (): Pick<Row, "name" | "password"> => find();`,
  "sequelize.ts": `
    import { DataTypes, type InferAttributes, Model, Sequelize } from "sequelize";
    import { url } from "./database.js";
    const options = { sequelize: new Sequelize(url, { logging: false }), tableName: "users", timestamps: false };
    const columns = () => ({ id: { type: DataTypes.INTEGER, primaryKey: true }, name: DataTypes.TEXT, password: DataTypes.TEXT });
    class Scoped extends Model<InferAttributes<Scoped>> {
      declare id: number;
      declare name: string;
      declare password: string;
    }
    Scoped.init(columns(), { ...options, defaultScope: { attributes: { exclude: ["password"] } } });
    class User extends Model<InferAttributes<User>> {
      declare id: number;
      declare name: string;
      declare password: string;
      override toJSON() {
        const { password, ...rest } = this.get();
        return rest;
      }
    }
    User.init(columns(), options);
    export const scoped = () => Scoped.findAll();
    export const asAttributes = (): Promise<Partial<InferAttributes<User>>[]> => User.findAll();`,
  "mikro.ts": `
    import { BaseEntity, Collection, Entity, ManyToOne, OneToMany, PrimaryKey, Property, type Ref } from "@mikro-orm/core";
    import { MikroORM } from "@mikro-orm/postgresql";
    import { Exclude } from "class-transformer";
    import { url } from "./database.js";
    @Entity({ tableName: "teams" })
    class Team {
      @PrimaryKey() id!: number;
      @Property({ serializedName: "label" }) title!: string;
      @OneToMany(() => User, (user) => user.team) users = new Collection<User>(this);
    }
    @Entity({ tableName: "users" })
    class User {
      @PrimaryKey() id!: number;
      @Property({ hidden: true }) password!: string;
      @Property({ serializer: (card: string) => card.slice(-4) }) card!: string;
      @Exclude() @Property() note!: string;
      @Property() private name!: string;
      @Property() joined!: Date;
      @ManyToOne(() => Team) team!: Team;
    }
    @Entity({ tableName: "users" })
    class Account extends BaseEntity {
      @PrimaryKey() id!: number;
      @Property({ hidden: true }) password!: string;
      @ManyToOne(() => Team, { ref: true }) team!: Ref<Team>;
    }
    const orm = await MikroORM.init({ entities: [Team, User, Account], clientUrl: url, discovery: { checkDuplicateTableNames: false } });
    export const user = () => orm.em.fork().findOneOrFail(User, 1);
    export const userWithTeam = () => orm.em.fork().findOneOrFail(User, 1, { populate: ["team"] });
    export const team = () => orm.em.fork().findOneOrFail(Team, 7, { populate: ["users"] });
    export const untyped = (): Promise<unknown> => team();
    export const account = () => orm.em.fork().findOneOrFail(Account, 1);
    export const accountWithTeam = () => orm.em.fork().findOneOrFail(Account, 1, { populate: ["team"] });`,
  "typeorm.ts": `
    import { Column, DataSource, Entity, JoinColumn, ManyToOne, PrimaryColumn } from "typeorm";
    import { url } from "./database.js";
    @Entity("teams")
    class Team {
      @PrimaryColumn() id!: number;
    }
    @Entity("users")
    class User {
      @PrimaryColumn() id!: number;
      @Column({ select: false }) password!: string;
      @ManyToOne(() => Team) @JoinColumn({ name: "team_id" }) team!: Team;
    }
    const source = await new DataSource({ type: "postgres", url, entities: [Team, User], installExtensions: false }).initialize();
    export const entity = (withTeam: boolean) => source.manager.findOneOrFail(User, { where: { id: 1 }, relations: { team: withTeam } });`,
  "objection.ts": `
    import knex from "knex";
    import { Model, type Pojo } from "objection";
    import { url } from "./database.js";
    class User extends Model {
      static override tableName = "users";
      id!: number;
      password!: string;
      override $formatJson(json: Pojo) {
        const { password, ...rest } = super.$formatJson(json);
        return rest;
      }
    }
    const connection = knex({ client: "pg", connection: url });
    export const formatted = async () => await User.query(connection);`,
  "server.ts": `
    import "reflect-metadata";
    import { Server } from "plainmcp";
    import * as mikro from "./mikro.js";
    import * as mongoose from "./mongoose.js";
    import * as objection from "./objection.js";
    import * as sequelize from "./sequelize.js";
    import * as typeorm from "./typeorm.js";
    export default new Server({ name: "orms", logger: () => {} }).tools(mongoose).tools(sequelize).tools(mikro).tools(typeorm).tools(objection);`,
};

const joined = "2024-03-01T00:00:00.000Z";
const _id = "65e11a800000000000000001";
const user = { id: 1, card: "4242", joined };

describe("the models of an ORM", () => {
  const project = packedProject(path.join(import.meta.dirname, "libraries"), FILES, afterAll);
  const served = sharedOverStdio(project, [CLI, "run", "server.ts"]);

  test.each([
    [
      "Mongoose's transforms",
      "document",
      { _id, name: "ada", joined, scores: { maths: 9 }, keys: [{ label: "laptop" }] },
    ],
    ["Mongoose's transforms under an interface", "asInterface", { id: _id, joined, scores: { maths: 9 } }],
    ["Sequelize's default scope", "scoped", { result: [{ id: 1, name: "ada" }] }],
    ["a Sequelize model's toJSON under its attributes", "asAttributes", { result: [{ id: 1, name: "ada" }] }],
    ["MikroORM's hidden fields and serializers", "user", { ...user, team: 7 }],
    ["a populated relation", "userWithTeam", { ...user, team: { id: 7, label: "engines" } }],
    ["a populated collection", "team", { id: 7, label: "engines", users: [{ ...user, team: 7 }] }],
    [
      "an entity of no declared type",
      "untyped",
      { id: 7, label: "engines", users: [{ ...user, name: "ada", team: 7 }] },
    ],
    ["a BaseEntity", "account", { id: 1, team: 7 }],
    ["a populated reference", "accountWithTeam", { id: 1, team: { id: 7, label: "engines" } }],
    ["Objection's $formatJson", "formatted", { result: [{ id: 1 }] }],
  ])("follow %s", async (_, name, expected) => {
    expect(await served.call(name)).toEqual(expected);
  });

  test("can be found by an ObjectId", async () => {
    expect(await served.call("isOwn", { id: _id })).toEqual({ result: true });
    expect(await served.call("isOwn", { id: "7" })).toMatch(/^Error: Invalid arguments:\n- id /);
  });

  test("may lack what TypeORM did not load", async () => {
    expect(await served.call("entity", { withTeam: false })).toEqual({ id: 1 });
    expect(await served.call("entity", { withTeam: true })).toEqual({ id: 1, team: { id: 7 } });
  });

  test("are not sent under a type that requires a hidden field", async () => {
    expect(await served.call("withHidden")).toMatch(/^Error: The call ran, but its result could not be sent/);
  });

  test("do not advertise what MikroORM hides", () => {
    expect(Object.keys(served.tools.user.outputSchema.properties)).toEqual(["id", "card", "joined", "team"]);
  });
});
