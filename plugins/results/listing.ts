// What a client lists when results may be cut.
import { Hook, type Listing, type ListRequest } from 'flowforge-mcp';

/** A client rejects a result that does not fit the tool's `outputSchema`, and no cut can fit every schema. */
@Hook('listTools')
export class ListWithoutOutputSchemas {
  private readonly lists = new WeakMap<readonly Listing[], readonly Listing[]>();

  run(tools: readonly Listing[], { isForClient }: ListRequest): readonly Listing[] | undefined {
    if (!isForClient) return undefined;
    const listed = this.lists.get(tools) ?? tools.map(({ outputSchema: _, ...listing }) => listing);
    this.lists.set(tools, listed);
    return listed;
  }
}
