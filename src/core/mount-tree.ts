import type { Access } from "./components/component.js";

/** A server's place among the servers that it is mounted on and those that are mounted on it. */
export class MountTree<Node> {
  readonly node: Node;
  readonly parents: MountTree<Node>[] = [];
  /** Each with what its mount asks of a caller, and puts before its names. */
  readonly children: {
    readonly tree: MountTree<Node>;
    readonly access: Access;
    readonly prefix: string | undefined;
  }[] = [];

  constructor(node: Node) {
    this.node = node;
  }

  adopt(child: MountTree<Node>, access: Access, prefix: string | undefined): void {
    this.children.push({ tree: child, access, prefix });
    child.parents.push(this);
  }

  /** This server, and then all that it is mounted on, at any depth. */
  upward(): Node[] {
    return [...new Set([this.node, ...this.parents.flatMap((parent) => parent.upward())])];
  }

  /** This server, and then all that are mounted on it, at any depth. */
  downward(): Node[] {
    return [...new Set([this.node, ...this.children.flatMap(({ tree }) => tree.downward())])];
  }

  /** The outermost server. Of several parents, the first counts. */
  root(): Node {
    return this.parents[0]?.root() ?? this.node;
  }
}
