// Puts a namespace's prefix before the name of each table, index and unique constraint in its queries.
import {
  type AlterTableNode,
  type CreateIndexNode,
  IdentifierNode,
  type Kysely,
  OperationNodeTransformer,
  type PrimaryKeyConstraintNode,
  SchemableIdentifierNode,
  TableNode,
  type UniqueConstraintNode,
} from 'kysely';

const LONGEST_NAME = 63;

export function withTablePrefix<Schema, Outer>(db: Kysely<Outer>, prefix: string): Kysely<Schema> {
  const transformer = new Prefixer(prefix);
  // withSchema() marks the real tables, as opposed to aliases. SQLite has no schemas, so the mark becomes a prefix.
  return (db as unknown as Kysely<Schema>).withSchema(prefix).withPlugin({
    transformQuery: ({ node }) => transformer.transformNode(node),
    transformResult: async ({ result }) => result,
  });
}

class Prefixer extends OperationNodeTransformer {
  constructor(private readonly prefix: string) {
    super();
  }

  protected override transformSchemableIdentifier(node: SchemableIdentifierNode): SchemableIdentifierNode {
    return node.schema ? SchemableIdentifierNode.create(this.prefixed(node.identifier).name) : node;
  }

  protected override transformAlterTable(node: AlterTableNode): AlterTableNode {
    const renameTo = node.renameTo && TableNode.create(this.prefixed(node.renameTo.table.identifier).name);
    return { ...super.transformAlterTable(node), renameTo };
  }

  protected override transformCreateIndex(node: CreateIndexNode): CreateIndexNode {
    return { ...super.transformCreateIndex(node), name: this.prefixed(node.name) };
  }

  // PostgreSQL makes an index under the name of each of these two.
  protected override transformPrimaryKeyConstraint(node: PrimaryKeyConstraintNode): PrimaryKeyConstraintNode {
    return { ...node, name: node.name && this.prefixed(node.name) };
  }

  protected override transformUniqueConstraint(node: UniqueConstraintNode): UniqueConstraintNode {
    return { ...node, name: node.name && this.prefixed(node.name) };
  }

  private prefixed({ name }: IdentifierNode): IdentifierNode {
    // Kysely transforms a subquery once by itself, and again as part of the outer query.
    const whole = name.startsWith(this.prefix) ? name : this.prefix + name;
    if (Buffer.byteLength(whole) > LONGEST_NAME)
      throw new TypeError(`The name "${name}" is too long for a table or an index. Use at most 39 bytes.`);
    return IdentifierNode.create(whole);
  }
}
