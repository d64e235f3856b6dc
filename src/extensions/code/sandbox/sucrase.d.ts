/** Sucrase keeps the types of its parser in another folder than the code. */
declare module "sucrase/dist/esm/parser/index.js" {
  export * from "sucrase/dist/types/parser/index.js";
}

declare module "sucrase/dist/esm/parser/tokenizer/types.js" {
  export * from "sucrase/dist/types/parser/tokenizer/types.js";
}
