// Tools for one user's notifications. They need a user token, not an API key.
import { type Context, Param, type Reply, Tool, z } from 'flowforge-mcp';
import { ApiHandler, reads, writes } from '../handler.js';
import { LIMIT, OffsetList } from '../paging.js';
import { optionalFlag, uuidOf, wholeNumber } from '../params.js';
import { listOutput, listReply } from '../results.js';

@Tool({
  name: 'flowforge_list_notifications',
  title: 'List notifications',
  description:
    "List one user's notifications, most recent first, with the count of unread ones; archived ones are " +
    "left out. It needs that user's token in FLOWFORGE_USER_TOKEN, as an API key is not enough.",
  ...reads(),
  output: listOutput,
})
export class ListNotifications extends OffsetList {
  @Param(optionalFlag, 'Only read (true) or only unread (false) notifications.')
  is_read?: boolean;

  @Param(wholeNumber(1, 200).default(20), LIMIT)
  limit!: number;

  async run(ctx: Context): Promise<Reply> {
    const { is_read, limit, offset } = this;
    const { notifications, total, unread_count } = await this.api.get(ctx, '/api/v1/notifications', {
      query: { is_read, limit, offset },
    });
    const page = { ...this.pageOf(notifications, total), unread_count };
    return listReply(page, { items: notifications, total, unread_count });
  }
}

@Tool({
  name: 'flowforge_mark_notifications_read',
  title: 'Mark notifications read',
  description:
    'Mark one notification as read, or all of them when no ID is given. No tool marks them unread again. ' +
    'It needs a user token in FLOWFORGE_USER_TOKEN.',
  ...writes({ idempotent: true }),
})
export class MarkNotificationsRead extends ApiHandler {
  // Here '' must not count as absent, which would mark them all.
  @Param(z.string().optional(), uuidOf('the notification', 'Omit it to mark all.'))
  notification_id?: string;

  async run(ctx: Context): Promise<string> {
    const { notification_id } = this;
    if (notification_id === undefined) {
      await this.api.post(ctx, '/api/v1/notifications/read-all', {});
      return 'All notifications were marked as read.';
    }
    await this.api.post(ctx, '/api/v1/notifications/{notification_id}/read', { path: { notification_id } });
    return `Notification ${notification_id} was marked as read.`;
  }
}
