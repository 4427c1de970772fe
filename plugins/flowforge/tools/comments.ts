// Tools for the comments on tasks and runs.
import { type Context, Param, type Reply, Tool, z } from 'flowforge-mcp';
import { failure } from '../api/errors.js';
import type { Model } from '../api/types.js';
import { ApiHandler, reads, writes } from '../handler.js';
import { LIMIT, OffsetList } from '../paging.js';
import { optionalText, uuidOf, wholeNumber } from '../params.js';
import { listOutput, listReply, recordOutput, rows } from '../results.js';

@Tool({
  name: 'flowforge_list_comments',
  title: 'List comments',
  description:
    'List the comments on a task or a run in the order written, oldest first. Give task_id or run_id. ' +
    '`total` counts only the page returned.',
  ...reads(),
  output: listOutput,
})
export class ListComments extends OffsetList {
  @Param(optionalText, uuidOf('the task'))
  task_id?: string;

  @Param(optionalText, uuidOf('the run', 'Ignored when task_id is given.'))
  run_id?: string;

  @Param(wholeNumber(1, 200).default(50), LIMIT)
  limit!: number;

  async run(ctx: Context): Promise<Reply> {
    const items = await this.read(ctx, this.offset);
    // The total counts one page, so only the next one can tell whether more remain.
    const end = this.offset + this.limit;
    const more = items.length === this.limit && (await this.read(ctx, end)).length > 0;
    return listReply({ items, next: more ? `offset=${end}` : undefined }, { items, total: items.length });
  }

  private async read(ctx: Context, offset: number): Promise<Model<'Comment'>[]> {
    const { comments } = await this.api.get(ctx, '/api/v1/comments', {
      query: { ...targetOf(this), limit: this.limit, offset },
    });
    return rows(comments);
  }
}

@Tool({
  name: 'flowforge_add_comment',
  title: 'Add a comment',
  description:
    'Add a comment to a task, a run or both; at least one is needed. Without an author it appears as ' +
    "'System'. Nobody is notified, and @mentions stay plain text.",
  ...writes(),
  output: recordOutput('id'),
})
export class AddComment extends ApiHandler {
  @Param(optionalText, uuidOf('the task to comment on'))
  task_id?: string;

  @Param(optionalText, uuidOf('the run to comment on'))
  run_id?: string;

  @Param(z.string(), 'The text of the comment.')
  content!: string;

  @Param(optionalText, uuidOf('the agent to show as author'))
  author_agent_id?: string;

  @Param(optionalText, uuidOf('the user to show as author', 'Wins over author_agent_id.'))
  author_user_id?: string;

  run(ctx: Context): Promise<Model<'Comment'>> {
    const { content, author_agent_id, author_user_id } = this;
    return this.api.post(ctx, '/api/v1/comments', {
      body: { ...targetOf(this), content, author_agent_id, author_user_id },
      advice: { 500: 'If you gave an author, check that it exists, or leave it out.' },
    });
  }
}

function targetOf({ task_id, run_id }: ListComments | AddComment): { task_id?: string; run_id?: string } {
  if (!task_id && !run_id) throw failure('Give task_id or run_id.');
  return { task_id, run_id };
}
