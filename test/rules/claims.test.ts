import { describe, expect, test } from 'vitest';
import type { Subject } from '../../core/rules/index.js';
import { byText, findingsOf, GOOD, named, testRule, tool } from './subjects.js';

/** From `name: description`, or from a name alone. */
function parsed(text: string, fields: Partial<Subject> = {}): Subject {
  const [name = '', description = GOOD] = text.split(/: (.*)/);
  return tool({ name, description, ...fields });
}

describe('annotations, under essential', () => {
  const readOnly = (text: string) => parsed(text, { annotations: { readOnlyHint: true } });
  testRule('annotations', {
    preset: 'essential',
    severity: 'error',
    valid: byText(readOnly, [
      'get_delete_status',
      'list_delete_markers: Lists the delete markers of a bucket.',
      'list_deleted_files',
      'archive_search_documents',
      'web_archive_lookup: Looks up a page in the archive.',
      'archive_info: Details of a zip file.',
      'search_trash_items',
      'trash_list',
      'purge_preview: Shows what a purge would remove.',
      'purge_dry_run: Counts only.',
      'delete_impact: Analyses what depends on a record.',
      'cancel_policy: Get the terms for cancelling a booking.',
      'can_delete_user',
      'kill_switch_status: Whether the kill switch is on.',
      'drop_shipping_rates: Get the rates of a supplier.',
      'clear_sky_index: Solar irradiance under a cloudless sky.',
      'truncate_text: Truncate a string to a length.',
      'remove_duplicates: Remove the duplicates from a list of values.',
      'browser_drop: Drop files onto an element.',
      'kill_feed: Recent kills in the match.',
      'delete_user_docs: Documentation of the delete user endpoint.',
      'terminate_reasons: Possible reasons for ending a contract.',
      'strip_pii: Removes all personal data from a text.',
      'format_size: Formats a disk size.',
      'get_purge: Shows a purge. This cannot be undone once it starts.',
      'drag_and_drop',
      'wipe_transitions: List the wipe transitions.',
      'empty_slots: Free slots in the calendar.',
      'get_summary: Clear, short summary of a page.',
      'get_bin: Lists the items that will be permanently deleted.',
      'drop_rate: Returns the drop rate of an item.',
      'clear_sky_forecast: Returns clear-sky forecast.',
      'purge_schedule: Returns the purge schedule of a bucket.',
      'wayback_archive: Returns archived snapshots of a page.',
      'mail_trash: Returns what is in the trash.',
      'list_versions_and_delete_markers: Lists versions and delete markers.',
      'search_and_destroy_matches: Lists the matches of the Search and Destroy mode.',
    ]),
    invalid: byText(readOnly, [
      'drop_table',
      'db.dropTable: Drops a table.',
      'truncate_table: Truncate the table, leaving it empty.',
      'wipeDevice',
      'admin_v2_users_bulk_remove',
      'aws_ec2_instance_terminate',
      'DestroyVM: Tear it down.',
      'token_revoke: Invalidate an access token.',
      'kill_process: Stop a process by its id.',
      'purge_history: Purges the history.',
      'erase_logs: Get rid of old logs.',
      'delete_search_index',
      'mailing_list_delete_member',
      'report_delete',
      'find_and_delete',
      'tear_down_stack: Takes it all away.',
      'bucket_empty: Empty the bucket.',
      'disk_format: Format the disk, erasing all its data.',
      'clear_all_records: Empty the store.',
      'remove_note: Remove a note and its text.',
      'tidy_up: Permanently deletes every draft.',
      'cleanup: Removes all stopped containers.',
      'format_disk: Formats the disk.',
      'git_reset_hard: Throws away all local changes.',
      'deleteallusers',
      'close_account: Closes the account. All of its data is permanently deleted.',
      'pop_message: Reads the next message and deletes it.',
      'squash: Tool to delete old snapshots.',
      'run_cleanup: This will wipe the staging database.',
      'DROP_SCHEMA',
      'get_rid: Deletes the account.',
      'finish: Closes the project and irreversibly erases its data.',
      'get_and_delete_message: Gets a message and deletes it.',
      'get_and_clear_logs: Fetches the logs, then clears the buffer.',
      'find_and_remove_user: Finds a user by email.',
      'get_message_and_delete: Gets a message and deletes it.',
      'clear_cache: Returns true.',
      'clear_cache: Returns the clear cache result.',
      'drop_index: Returns the name of the dropped index.',
      'note_archive: Returns the archived note.',
      'notes_archive: Returns the archived notes.',
    ]),
  });

  test.each([
    ['essential', 'delete_item', { destructiveHint: false }, 'warn'],
    ['standard', 'delete_item', { destructiveHint: false }, 'error'],
    ['standard', 'drop_table', { readOnlyHint: true }, 'warn'],
    ['standard', 'get_and_delete: Gets a message and deletes it.', { readOnlyHint: true }, 'warn'],
    ['standard', 'mailing_list_delete_member', { readOnlyHint: true }, 'warn'],
  ] as const)('under %s, %s with %j is a finding of severity %s', (preset, name, annotations, severity) => {
    expect(findingsOf('annotations', parsed(name, { annotations }), { preset })).toMatchObject([
      { severity },
    ]);
  });
});

describe('destructive-phrasing, by meaning', () => {
  const deleting = (text: string) => named('shop_purge_item', `Purges the item. ${text}`);
  const cases = {
    severity: 'warn',
    valid: {
      ...byText(deleting, [
        'This can’t be undone.',
        'There is no way to get it back.',
        'It is gone for good.',
        'The deletion is final.',
        'It goes to the trash for 30 days.',
        'An admin can restore it later.',
        'You can re-create it at any time.',
        'It can be reactivated.',
        'It is not recoverable.',
        'You have 30 days to change your mind.',
        'Recovery is possible for a week.',
        'Its orders are kept.',
        'Use shop_restore_item to bring it back.',
      ]),
      ...byText(parsed, [
        'purge_a: Elimina el artículo de la tienda.',
        'purge_a: Löscht den Artikel endgültig.',
        'purge_a: Supprime définitivement un article.',
        'purge_a: Удаляет товар навсегда.',
        'purge_a: 永久删除 SKU 商品。',
        'truncate_text: Truncate a string.',
      ]),
    },
    invalid: {
      ...byText(deleting, ['', 'Be careful.', 'Use it when the café closes.']),
      ...byText(parsed, ['a_b_c_delete', 'revoke_key: Revoke a key.', 'tidy: Removes all drafts.']),
      'a hint alone': tool({ name: 'rebuild', annotations: { destructiveHint: true } }),
    },
  } as const;
  describe.each(['standard', 'essential'] as const)('under %s', (preset) => {
    testRule('destructive-phrasing', { ...cases, preset });
  });
});

describe('list-ordering, under essential', () => {
  const taking = (...names: string[]) => ({
    inputSchema: { type: 'object', properties: Object.fromEntries(names.map((name) => [name, {}])) },
  });
  const paged = (text: string) => parsed(`list_a: ${text}`, taking('pageSize'));
  testRule('list-ordering', {
    preset: 'essential',
    valid: {
      ...byText(paged, [
        'Oldest first.',
        'From A to Z.',
        'Chronologically.',
        'Most active users first.',
        'Newest to oldest.',
        '一覧を返します。',
      ]),
      'a whole set': named('list_a', 'Lists the teams.'),
      'a sort parameter': parsed('list_a', taking('limit', 'order_by')),
    },
    invalid: {
      ...byText(paged, ['Lists them.', 'Call it in order to browse.']),
      'a cap in words': named('a_list', 'Lists up to 50 teams.'),
      'an order that is a purchase': parsed('list_a', taking('limit', 'order_id')),
    },
  });
});

describe('the standard', () => {
  test.each([
    [
      'list-ordering',
      'list_a: Lists them, newest first.',
      'error',
      '"newest first"',
      '"sorted newest first"',
    ],
    ['list-ordering', 'list_a: Call it in order to browse.', 'warn', '"in order to"', '"sorted"'],
    ['list-ordering', 'archive_list_items', 'warn', 'order', '"sorted by name"'],
    [
      'destructive-phrasing',
      "delete_a: It can't be undone.",
      'error',
      `"can't be undone"`,
      'Write "cannot be undone"',
    ],
    [
      'destructive-phrasing',
      'cancel_a: It can be reopened.',
      'error',
      '"can be reopened"',
      'Write "can be restored"',
    ],
    ['destructive-phrasing', 'mailing_list_delete_member', 'warn', '"delete"', '"cannot be undone"'],
  ] as const)('%s on %j is of severity %s, and quotes %s', (rule, text, severity, found, phrase) => {
    expect(findingsOf(rule, parsed(text))).toMatchObject([
      { severity, message: expect.stringContaining(found), fix: expect.stringContaining(phrase) },
    ]);
  });

  test.each([
    ['list-ordering', 'shop_list_export_jobs'],
    ['list-ordering', 'list_search_history'],
    ['list-ordering', 'list_restore_points'],
    ['list-ordering', 'monitor_list'],
    ['destructive-phrasing', 'delete_search_index'],
    ['destructive-phrasing', 'archive_list'],
    ['destructive-phrasing', 'cancel_export'],
    ['destructive-phrasing', 'archive_search_results: Archives the results.'],
  ] as const)('keeps its %s error on %j', (rule, text) => {
    expect(findingsOf(rule, parsed(text))).toMatchObject([{ severity: 'error' }]);
  });
});
