// Made by openapi-typescript from test/fixtures/flowforge/openapi.json. Do not edit.
// To refresh: npx vitest run test/plugins/flowforge --update

export interface paths {
    "/api/v1/events": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * List events
         * @description Newest received_at first. Paged with page and page_size.
         */
        get: operations["listEvents"];
        put?: never;
        /**
         * Send an event
         * @description Stores the event. If one active event-triggered function has this exact name as its trigger value, a pending run is created and its id comes back as run_id; with none, run_id is null.
         */
        post: operations["sendEvent"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/events/{event_id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Read an event
         * @description Looks up by Event.event_id only.
         */
        get: operations["getEvent"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/functions": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * List functions
         * @description Newest created_at first. Not paged: every match is returned. Soft-deleted functions are left out.
         */
        get: operations["listFunctions"];
        put?: never;
        /**
         * Create or overwrite a worker function
         * @description Upsert on id, always 201. An existing function of that id, even an inline or soft-deleted one, keeps its UUID, is overwritten (config replaced) and ends up active and in worker mode.
         */
        post: operations["createFunction"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/functions/inline": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Create an inline function
         * @description Creates an agent function that FlowForge itself executes. If the id belongs to a soft-deleted function, that row returns under its old UUID with the new definition.
         */
        post: operations["createInlineFunction"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/functions/{function_id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Read a function
         * @description One function. Its enabled skills are not in the answer.
         */
        get: operations["getFunction"];
        put?: never;
        post?: never;
        /**
         * Soft-delete a function
         * @description Soft delete: hidden and deactivated, runs kept. Creating a function with the same id brings the row back.
         */
        delete: operations["deleteFunction"];
        options?: never;
        head?: never;
        /**
         * Change a function
         * @description Missing and null fields stay as they are. config and agent_config are merged at top level; tools is replaced. system_prompt, tools and agent_config are dropped silently on worker functions. The trigger cannot be changed here.
         */
        patch: operations["updateFunction"];
        trace?: never;
    };
    "/api/v1/functions/{function_id}/skills": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        /**
         * Replace a function's skills
         * @description The array replaces the current set; [] clears it.
         */
        put: operations["setFunctionSkills"];
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/runs": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * List runs
         * @description Newest created_at first. Paged with page and page_size. steps is [] on every item.
         */
        get: operations["listRuns"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/runs/{run_id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Read a run
         * @description One run with all its steps, oldest first.
         */
        get: operations["getRun"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/runs/{run_id}/cancel": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Cancel a run
         * @description Moves a pending, running or paused run to cancelled and sets ended_at. No request body.
         */
        post: operations["cancelRun"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/runs/{run_id}/retry": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Retry a run in place
         * @description Allowed from failed, running and pending. Same run id: failed steps are removed, status becomes pending, attempt 1, error and ended_at null, and the run is queued again. No request body.
         */
        post: operations["retryRun"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/runs/{run_id}/replay": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Replay a run as a new run
         * @description Allowed from any status. Queues a new pending run with the same function, event and trigger data and no steps, and returns it with 200. The original is untouched. No request body.
         */
        post: operations["replayRun"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/runs/{run_id}/steps": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * List a run's steps
         * @description Bare array, oldest created_at first, not paged. An unknown run gives [] rather than 404. Credentials are not checked.
         */
        get: operations["getRunSteps"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/runs/{run_id}/tool-calls": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * List a run's tool calls
         * @description The steps whose tool_name is set, oldest created_at first, not paged. Carries no approval data.
         */
        get: operations["getRunToolCalls"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/runs/{run_id}/stream": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Follow a run (SSE)
         * @description Server-sent events in order of occurrence, ending at run_completed, run_failed or the timeout. Credentials are not checked. README.md has the frame order and the caveats.
         */
        get: operations["streamRun"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/tools": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * List tools
         * @description Built-ins first, then workspace tools, each group by name ascending. Not paged, and there is no filter on type. Soft-deleted tools are left out.
         */
        get: operations["listTools"];
        put?: never;
        /**
         * Create a tool
         * @description Always makes a workspace tool (is_builtin false), whatever tool_type says. If the name belongs to a soft-deleted tool, that row returns under its old UUID with the new definition.
         */
        post: operations["createTool"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/tools/{tool_name}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Read a tool
         * @description A workspace or built-in tool, by name.
         */
        get: operations["getTool"];
        put?: never;
        post?: never;
        /**
         * Soft-delete a tool
         * @description Soft delete: hidden and deactivated. Creating a tool with the same name brings the row back. Functions that name it are not changed.
         */
        delete: operations["deleteTool"];
        options?: never;
        head?: never;
        /**
         * Change a tool
         * @description Each non-null field replaces the stored one whole. No field can be cleared to null, and the name is fixed.
         */
        patch: operations["updateTool"];
        trace?: never;
    };
    "/api/v1/approvals": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * List approvals
         * @description Newest requested_at first. Paged with page and page_size. total does not reflect the status filter.
         */
        get: operations["listApprovals"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/approvals/{approval_id}/approve": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Approve a tool call
         * @description pending becomes approved and the waiting agent calls the tool. A JSON body is mandatory; {} is enough.
         */
        post: operations["approveToolCall"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/approvals/{approval_id}/reject": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Reject a tool call
         * @description pending becomes rejected. The agent is given the reason and carries on; the step and run do not fail.
         */
        post: operations["rejectToolCall"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/agents": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * List agents
         * @description Newest created_at first. Not paged.
         */
        get: operations["listAgents"];
        put?: never;
        /**
         * Create an agent
         * @description Starts idle and active. Names may repeat: a taken slug gets a hyphen and 6 hex digits appended.
         */
        post: operations["createAgent"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/agents/{agent_id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Read an agent
         * @description One agent. Its enabled skills are not in the answer.
         */
        get: operations["getAgent"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        /**
         * Change an agent
         * @description Each field sent replaces the stored one. Renaming keeps the slug.
         */
        patch: operations["updateAgent"];
        trace?: never;
    };
    "/api/v1/agents/{agent_id}/skills": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        /**
         * Replace an agent's skills
         * @description The array replaces the current set; [] clears it.
         */
        put: operations["setAgentSkills"];
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/tasks": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * List tasks
         * @description Newest created_at first. Paged with limit and offset. Only top-level tasks, unless parent_task_id asks for one task's children.
         */
        get: operations["listTasks"];
        put?: never;
        /**
         * Create a task
         * @description The identifier is FF- plus one more than the highest number now in the workspace.
         */
        post: operations["createTask"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/tasks/board": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Read the task board
         * @description Top-level tasks under all six status keys, newest created_at first in each. Not paged. A task with an unknown status lands in todo.
         */
        get: operations["getTaskBoard"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/tasks/{task_id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Read a task
         * @description One task, by UUID.
         */
        get: operations["getTask"];
        put?: never;
        post?: never;
        /**
         * Delete a task
         * @description Hard delete, no way back. Its comments go too; its sub-tasks become top-level.
         */
        delete: operations["deleteTask"];
        options?: never;
        head?: never;
        /**
         * Change a task
         * @description Each field sent replaces the stored one. Any status may follow any other. Setting one assignee clears the other; if both are sent, the user wins.
         */
        patch: operations["updateTask"];
        trace?: never;
    };
    "/api/v1/comments": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * List comments
         * @description Oldest created_at first. Paged with limit and offset; total counts only the page. Needs task_id or run_id; given both, run_id is ignored.
         */
        get: operations["listComments"];
        put?: never;
        /**
         * Add a comment
         * @description Attaches to a task, a run or both. An author is optional; with both, author_type is user. content is not scanned for mentions and nobody is notified.
         */
        post: operations["createComment"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/notifications": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * List a user's notifications
         * @description Newest created_at first. Paged with limit and offset. Needs a user token; an API key alone gets 401.
         */
        get: operations["listNotifications"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/notifications/{notification_id}/read": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Mark one notification read
         * @description Safe to repeat. No request body. Needs a user token.
         */
        post: operations["markNotificationRead"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/notifications/read-all": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Mark all notifications read
         * @description Covers every unread notification of the user. Safe to repeat. No request body. Needs a user token.
         */
        post: operations["markAllNotificationsRead"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/skills": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * List skills
         * @description Workspace and built-in skills by usage_count descending, then name ascending. Not paged.
         */
        get: operations["listSkills"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/skills/marketplace/search": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Search skills.sh
         * @description Relays the search to skills.sh and keeps its order. At most limit results, no further pages. If skills.sh fails, the answer is 200 with no results.
         */
        get: operations["searchMarketplace"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/skills/marketplace/preview": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Preview a skill file
         * @description Downloads and parses a file from GitHub. Stores nothing.
         */
        get: operations["previewSkill"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/skills/marketplace/import": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Import a skill file
         * @description Downloads the file from GitHub and stores it as a skill. Repeating makes a second skill whose slug has a hyphen and 6 hex digits appended.
         */
        post: operations["importSkill"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/credentials": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * List credentials
         * @description By name ascending. Not paged. Of the secret, only value_prefix is returned.
         */
        get: operations["listCredentials"];
        put?: never;
        /**
         * Create a credential
         * @description Encrypts and stores a secret. Never overwrites.
         */
        post: operations["createCredential"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/credentials/{name}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        post?: never;
        /**
         * Delete a credential
         * @description Hard delete, no way back.
         */
        delete: operations["deleteCredential"];
        options?: never;
        head?: never;
        /**
         * Update a credential
         * @description Changes the fields that are given. A new value replaces the secret.
         */
        patch: operations["updateCredential"];
        trace?: never;
    };
    "/api/v1/health": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Liveness
         * @description A fixed answer whenever the process is up. Checks neither credentials, the database nor Redis.
         */
        get: operations["getHealth"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/stats": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Counters
         * @description Counts for the default workspace (00000000-0000-0000-0000-000000000001), whoever calls. Credentials are not checked.
         */
        get: operations["getStats"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/v1/usage/summary": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Model usage totals
         * @description Sums the workspace's model calls over the trailing window; zeros when there were none.
         */
        get: operations["getUsageSummary"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
}
export type webhooks = Record<string, never>;
export interface components {
    schemas: {
        /** @description Body of every 4xx and 5xx answer. */
        Error: {
            error: {
                /** @description Free text for people; do not branch on it. */
                message: string;
                correlation_id: string;
                /** @description Present on 422, and on 500 when the server runs in development or debug mode. */
                details?: {
                    validation_errors?: (components["schemas"]["ValidationIssue"] | components["schemas"]["ValidationIssueDev"])[];
                    exception_type?: string;
                    traceback?: string[];
                };
            };
        };
        /** @description 422 entry outside development mode. */
        ValidationIssue: {
            /** @description Dotted location, e.g. body.name or query.page_size. */
            field: string;
            message: string;
        };
        /** @description 422 entry in development mode. */
        ValidationIssueDev: {
            type: string;
            loc: (string | number)[];
            msg: string;
            /** @description Echo of the offending input. Can hold secrets from the request body. */
            input?: unknown;
            ctx?: {
                [key: string]: unknown;
            };
        };
        Deleted: {
            /** @constant */
            success: true;
            message: string;
        };
        Success: {
            /** @constant */
            success: true;
        };
        /** @description The whole body is a bare JSON array of skill UUIDs. Entries are not checked. */
        SkillIds: string[];
        /**
         * @description Known values. The API stores or filters on any other string without complaint.
         * @enum {string}
         */
        TriggerType: "event" | "cron" | "webhook";
        /**
         * @description Known values. The API stores or filters on any other string without complaint.
         * @enum {string}
         */
        TaskStatus: "todo" | "in_progress" | "in_review" | "done" | "blocked" | "cancelled";
        /**
         * @description Known values. The API stores or filters on any other string without complaint.
         * @enum {string}
         */
        TaskPriority: "urgent" | "high" | "medium" | "low" | "none";
        /**
         * @description Known values. The API stores or filters on any other string without complaint.
         * @enum {string}
         */
        AgentStatus: "online" | "idle" | "busy" | "offline";
        /**
         * @description Known values. The API stores or filters on any other string without complaint.
         * @enum {string}
         */
        ToolType: "custom" | "webhook" | "builtin";
        /**
         * @description Known values. The API stores or filters on any other string without complaint.
         * @enum {string}
         */
        WebhookMethod: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
        /**
         * @description Known values. The API stores or filters on any other string without complaint.
         * @enum {string}
         */
        CredentialType: "api_key" | "bearer_token" | "basic_auth" | "custom";
        /**
         * @description Known values. The API stores or filters on any other string without complaint.
         * @enum {string}
         */
        CommentType: "comment" | "status_change" | "assignment" | "blocker" | "system";
        /**
         * @description Known values. The API stores or filters on any other string without complaint.
         * @enum {string}
         */
        SkillSource: "local" | "skills_sh" | "github";
        /** @enum {string} */
        RunStatus: "pending" | "running" | "completed" | "failed" | "cancelled" | "paused";
        /** @enum {string} */
        ApprovalStatus: "pending" | "approved" | "rejected" | "timeout";
        /** @enum {string} */
        StepStatus: "pending" | "running" | "completed" | "failed" | "sleeping" | "waiting";
        /** @enum {string} */
        StepType: "run" | "sleep" | "ai" | "wait_for_event" | "invoke" | "send_event" | "sub_agent";
        /**
         * @description Known values; the column accepts any string.
         * @enum {string}
         */
        NotificationType: "approval_required" | "task_assigned" | "task_completed" | "mention" | "agent_blocked" | "run_failed" | "comment";
        EventCreate: {
            /** @description Caller's own key, returned as event_id. Missing or empty: the server makes a UUID. Reuse gives 409. */
            id?: string | null;
            name: string;
            /** @default {} */
            data?: {
                [key: string]: unknown;
            };
            /**
             * Format: date-time
             * @description Missing: the time of arrival.
             */
            timestamp?: string | null;
            user_id?: string | null;
        };
        Event: {
            /**
             * Format: uuid
             * @description Row key. Not accepted by getEvent.
             */
            id: string;
            /** @description The key getEvent takes. */
            event_id: string;
            name: string;
            data: {
                [key: string]: unknown;
            };
            /** Format: date-time */
            timestamp: string;
            /** Format: date-time */
            received_at: string;
            user_id: string | null;
            /** @description True once handed to the internal queue; says nothing about the run. */
            processed: boolean;
            /**
             * Format: uuid
             * @description Filled only in the answer to sendEvent; null in listEvents and getEvent.
             */
            run_id: string | null;
        };
        EventList: {
            events: components["schemas"]["Event"][];
            /** @description Matches across all pages. */
            total: number;
            page: number;
            page_size: number;
        };
        Trigger: {
            type: components["schemas"]["TriggerType"];
            /** @description For type event, the exact event name to match. Otherwise a cron string or a path. */
            value: string;
            /** @description Stored but never evaluated. */
            expression?: string | null;
        };
        SubAgentConfig: {
            system_prompt: string;
            model?: string | null;
            /**
             * @description Not checked against existing tools.
             * @default []
             */
            tools?: string[];
            /** @default 15 */
            max_iterations?: number;
            /** @default 30 */
            max_tool_calls?: number;
            description?: string | null;
        };
        /** @description Defaults are filled in on create only; updateFunction applies just the keys sent. */
        AgentConfig: {
            /** @default claude-sonnet-4-6 */
            model?: string;
            /** @default 30 */
            max_iterations?: number;
            /** @default 50 */
            max_tool_calls?: number;
            /** @default {} */
            sub_agents?: {
                [key: string]: components["schemas"]["SubAgentConfig"];
            };
        };
        FunctionCreate: {
            /** @description Becomes function_id. */
            id: string;
            name: string;
            trigger: components["schemas"]["Trigger"];
            /** @description Base URL of the worker; runs are POSTed to it with /invoke appended. */
            endpoint_url: string;
            /**
             * @description Free-form. The server reads retries (3 if absent), timeout, concurrency and rate_limits.
             * @default {}
             */
            config?: {
                [key: string]: unknown;
            };
        };
        InlineFunctionCreate: {
            /** @description Becomes function_id. */
            id: string;
            name: string;
            trigger: components["schemas"]["Trigger"];
            system_prompt: string;
            /**
             * @description Names of built-in or non-deleted workspace tools.
             * @default []
             */
            tools?: string[];
            agent_config?: components["schemas"]["AgentConfig"];
            /**
             * @description Free-form. The server reads retries (3 if absent), timeout, concurrency and rate_limits.
             * @default {}
             */
            config?: {
                [key: string]: unknown;
            };
        };
        FunctionUpdate: {
            name?: string | null;
            endpoint_url?: string | null;
            system_prompt?: string | null;
            tools?: string[] | null;
            agent_config?: components["schemas"]["AgentConfig"] | null;
            config?: {
                [key: string]: unknown;
            } | null;
            is_active?: boolean | null;
        };
        Function: {
            /**
             * Format: uuid
             * @description Row key. Runs and tasks refer to this one; URLs do not accept it.
             */
            id: string;
            /** @description The key URLs and the listRuns filter take. */
            function_id: string;
            name: string;
            trigger_type: components["schemas"]["TriggerType"];
            trigger_value: string;
            trigger_expression: string | null;
            endpoint_url: string | null;
            is_inline: boolean;
            system_prompt: string | null;
            /** @description What requests call tools. */
            tools_config: string[] | null;
            agent_config: {
                [key: string]: unknown;
            } | null;
            config: {
                [key: string]: unknown;
            };
            is_active: boolean;
            /** Format: date-time */
            created_at: string;
            /** Format: date-time */
            updated_at: string;
        };
        FunctionList: {
            functions: components["schemas"]["Function"][];
            total: number;
        };
        FunctionSkills: {
            function_id: string;
            enabled_skills: string[];
            message: string;
        };
        Step: {
            /** Format: uuid */
            id: string;
            /** @description Name of the step within its run. */
            step_id: string;
            step_type: components["schemas"]["StepType"];
            status: components["schemas"]["StepStatus"];
            /** @description Any JSON value, null included. */
            input: unknown;
            /** @description Any JSON value, null included. */
            output: unknown;
            /** @description Any JSON value, null included. */
            error: unknown;
            attempt: number;
            max_attempts: number;
            tool_name: string | null;
            tool_call_id: string | null;
            /** @description Any JSON value, null included. */
            tool_input: unknown;
            /** @description Any JSON value, null included. */
            tool_output: unknown;
            /** @description Any JSON value, null included. */
            agent_state: unknown;
            /** Format: date-time */
            started_at: string | null;
            /** Format: date-time */
            ended_at: string | null;
            /** Format: date-time */
            created_at: string;
        };
        Run: {
            /** Format: uuid */
            id: string;
            /**
             * Format: uuid
             * @description Function.id, not Function.function_id.
             */
            function_id: string;
            /**
             * Format: uuid
             * @description Event.id, not Event.event_id.
             */
            event_id: string | null;
            status: components["schemas"]["RunStatus"];
            trigger_type: string;
            /** @description Any JSON value. After sendEvent: {event: {id, name, data, timestamp}}, where id is Event.event_id. */
            trigger_data: unknown;
            attempt: number;
            max_attempts: number;
            /** @description Any JSON value, null included. */
            output: unknown;
            /** @description Any JSON value; usually null or {type, message}. */
            error: unknown;
            /** Format: date-time */
            started_at: string | null;
            /** Format: date-time */
            ended_at: string | null;
            /** Format: date-time */
            created_at: string;
            /** @description Oldest first. Always empty in listRuns. */
            steps: components["schemas"]["Step"][];
        };
        RunList: {
            runs: components["schemas"]["Run"][];
            /** @description Matches across all pages. */
            total: number;
            page: number;
            page_size: number;
        };
        RunAction: {
            /** @constant */
            success: true;
            message: string;
            /** Format: uuid */
            run_id: string;
        };
        ToolCall: {
            /**
             * Format: uuid
             * @description Step.id, not Step.step_id.
             */
            step_id: string;
            tool_name: string | null;
            tool_call_id: string | null;
            tool_input: {
                [key: string]: unknown;
            } | null;
            tool_output: {
                [key: string]: unknown;
            } | null;
            status: components["schemas"]["StepStatus"];
            /** Format: date-time */
            started_at: string | null;
            /** Format: date-time */
            ended_at: string | null;
        };
        ToolCallList: {
            tool_calls: components["schemas"]["ToolCall"][];
            total: number;
        };
        /** @enum {string} */
        RunStreamEventType: "run_started" | "run_paused" | "run_resumed" | "run_completed" | "run_failed" | "step_started" | "step_completed" | "step_failed" | "thinking" | "thinking_chunk" | "tool_call_started" | "tool_call_completed" | "approval_required" | "approval_resolved" | "sub_agent_started" | "sub_agent_completed";
        /** @description The JSON on each data: line of the run stream. */
        RunStreamEvent: {
            /** @description Empty on step frames rebuilt from history. */
            run_id: string;
            event_type: components["schemas"]["RunStreamEventType"];
            /** @description Varies by type. run_completed has status, output and ended_at; run_failed has status, error and ended_at. */
            data: {
                [key: string]: unknown;
            };
            /** @description ISO 8601, UTC, with no offset suffix. */
            timestamp: string;
        };
        ToolCreate: {
            name: string;
            description: string;
            /**
             * @description A JSON Schema; not checked.
             * @default {}
             */
            parameters?: {
                [key: string]: unknown;
            };
            /** @default custom */
            tool_type?: components["schemas"]["ToolType"];
            /** @description Python source that defines execute. */
            code?: string | null;
            webhook_url?: string | null;
            /** @default POST */
            webhook_method?: components["schemas"]["WebhookMethod"];
            webhook_headers?: {
                [key: string]: string;
            } | null;
            /** @default false */
            requires_approval?: boolean;
            /** @description Whole number followed by h, m or s, or bare seconds. Not validated here; any other form fails later, when the tool is called. */
            approval_timeout?: string | null;
        };
        ToolUpdate: {
            description?: string | null;
            parameters?: {
                [key: string]: unknown;
            } | null;
            tool_type?: components["schemas"]["ToolType"] | null;
            code?: string | null;
            webhook_url?: string | null;
            webhook_method?: components["schemas"]["WebhookMethod"] | null;
            webhook_headers?: {
                [key: string]: string;
            } | null;
            requires_approval?: boolean | null;
            /** @description Whole number followed by h, m or s, or bare seconds. Not validated here; any other form fails later, when the tool is called. */
            approval_timeout?: string | null;
            is_active?: boolean | null;
        };
        Tool: {
            /** Format: uuid */
            id: string;
            name: string;
            description: string;
            parameters: {
                [key: string]: unknown;
            };
            tool_type: components["schemas"]["ToolType"];
            /** @description Always null on built-ins. */
            code: string | null;
            webhook_url: string | null;
            webhook_method: components["schemas"]["WebhookMethod"];
            /** @description Returned as stored, unmasked. */
            webhook_headers: {
                [key: string]: string;
            } | null;
            is_builtin: boolean;
            requires_approval: boolean;
            approval_timeout: string | null;
            is_active: boolean;
            /** Format: date-time */
            created_at: string;
            /** Format: date-time */
            updated_at: string;
        };
        ToolList: {
            tools: components["schemas"]["Tool"][];
            total: number;
        };
        Approval: {
            /** Format: uuid */
            id: string;
            /** Format: uuid */
            run_id: string;
            /**
             * Format: uuid
             * @description Step.id.
             */
            step_id: string;
            tool_name: string;
            tool_call_id: string;
            /** @description As the agent proposed them; modified_arguments is never returned. */
            tool_arguments: {
                [key: string]: unknown;
            };
            status: components["schemas"]["ApprovalStatus"];
            /** Format: date-time */
            requested_at: string;
            /** Format: date-time */
            timeout_at: string;
            /** Format: date-time */
            resolved_at: string | null;
            resolved_by: string | null;
            rejection_reason: string | null;
            /** Format: date-time */
            created_at: string;
        };
        ApprovalList: {
            approvals: components["schemas"]["Approval"][];
            /** @description Ignores the status filter. Honours run_id, unless pending_only is set: then it counts every pending approval in the workspace. */
            total: number;
            page: number;
            page_size: number;
        };
        ApproveRequest: {
            resolved_by?: string | null;
            /** @description Laid over the proposed arguments, key by key. */
            modified_arguments?: {
                [key: string]: unknown;
            } | null;
        };
        RejectRequest: {
            reason: string;
            resolved_by?: string | null;
        };
        ApprovalAction: {
            /** @constant */
            success: true;
            message: string;
            /** Format: uuid */
            approval_id: string;
        };
        AgentCreate: {
            name: string;
            description?: string | null;
            avatar_url?: string | null;
            model?: string | null;
            system_prompt?: string | null;
            /** @default {} */
            capabilities?: {
                [key: string]: unknown;
            };
            /** @default {} */
            config?: {
                [key: string]: unknown;
            };
        };
        /** @description An explicit null clears description, avatar_url, model or system_prompt. On the other fields null passes validation and then gives 500. */
        AgentUpdate: {
            name?: string | null;
            description?: string | null;
            avatar_url?: string | null;
            status?: components["schemas"]["AgentStatus"] | null;
            model?: string | null;
            system_prompt?: string | null;
            capabilities?: {
                [key: string]: unknown;
            } | null;
            config?: {
                [key: string]: unknown;
            } | null;
            is_active?: boolean | null;
        };
        Agent: {
            /** Format: uuid */
            id: string;
            name: string;
            slug: string;
            avatar_url: string | null;
            description: string | null;
            status: components["schemas"]["AgentStatus"];
            model: string | null;
            system_prompt: string | null;
            capabilities: {
                [key: string]: unknown;
            };
            config: {
                [key: string]: unknown;
            };
            /** @description Starts as {}. */
            stats: {
                [key: string]: unknown;
            };
            is_active: boolean;
            /** Format: date-time */
            created_at: string | null;
            /** Format: date-time */
            updated_at: string | null;
        };
        AgentList: {
            agents: components["schemas"]["Agent"][];
            total: number;
        };
        AgentSkills: {
            /** Format: uuid */
            agent_id: string;
            enabled_skills: string[];
            message: string;
        };
        TaskCreate: {
            title: string;
            description?: string | null;
            /** @default todo */
            status?: components["schemas"]["TaskStatus"];
            /** @default none */
            priority?: components["schemas"]["TaskPriority"];
            /** @default [] */
            labels?: string[];
            /** Format: uuid */
            assignee_user_id?: string | null;
            /** Format: uuid */
            assignee_agent_id?: string | null;
            /** Format: uuid */
            parent_task_id?: string | null;
            /**
             * Format: uuid
             * @description Function.id, not Function.function_id.
             */
            function_id?: string | null;
            /** @default {} */
            metadata?: {
                [key: string]: unknown;
            };
        };
        /** @description An explicit null clears description or any id field. On title, status, priority or labels null passes validation and then gives 500. */
        TaskUpdate: {
            title?: string | null;
            description?: string | null;
            status?: components["schemas"]["TaskStatus"] | null;
            priority?: components["schemas"]["TaskPriority"] | null;
            labels?: string[] | null;
            /** Format: uuid */
            assignee_user_id?: string | null;
            /** Format: uuid */
            assignee_agent_id?: string | null;
            /** Format: uuid */
            function_id?: string | null;
            /** Format: uuid */
            run_id?: string | null;
            /** @description Accepted but not saved at 51f3437; later revisions unconfirmed. */
            metadata?: {
                [key: string]: unknown;
            } | null;
        };
        Task: {
            /** Format: uuid */
            id: string;
            /** @description FF-<n>. For display only; URLs take id. */
            identifier: string;
            title: string;
            description: string | null;
            status: components["schemas"]["TaskStatus"];
            priority: components["schemas"]["TaskPriority"];
            labels: string[];
            /** @enum {string|null} */
            assignee_type: "user" | "agent" | null;
            /** Format: uuid */
            assignee_user_id: string | null;
            /** Format: uuid */
            assignee_agent_id: string | null;
            assignee_user: {
                /** Format: uuid */
                id: string;
                name: string;
                email: string;
            } | null;
            assignee_agent: {
                /** Format: uuid */
                id: string;
                name: string;
                slug: string;
                avatar_url: string | null;
                status: components["schemas"]["AgentStatus"];
            } | null;
            /**
             * Format: uuid
             * @description createTask leaves it null.
             */
            created_by_user_id: string | null;
            /** Format: uuid */
            parent_task_id: string | null;
            /** Format: uuid */
            function_id: string | null;
            /** Format: uuid */
            run_id: string | null;
            /** @description Always 0 in practice. */
            sub_tasks_count: number;
            /** @description Always 0 in practice. */
            comments_count: number;
            metadata: {
                [key: string]: unknown;
            };
            /** Format: date-time */
            created_at: string | null;
            /** Format: date-time */
            updated_at: string | null;
        };
        TaskList: {
            tasks: components["schemas"]["Task"][];
            /** @description Matches across all pages. */
            total: number;
        };
        TaskBoard: {
            columns: {
                todo: components["schemas"]["Task"][];
                in_progress: components["schemas"]["Task"][];
                in_review: components["schemas"]["Task"][];
                done: components["schemas"]["Task"][];
                blocked: components["schemas"]["Task"][];
                cancelled: components["schemas"]["Task"][];
            };
            total: number;
        };
        /** @description Needs task_id or run_id (400 otherwise). */
        CommentCreate: {
            /** Format: uuid */
            task_id?: string | null;
            /** Format: uuid */
            run_id?: string | null;
            content: string;
            /** @default comment */
            comment_type?: components["schemas"]["CommentType"];
            /** Format: uuid */
            author_user_id?: string | null;
            /** Format: uuid */
            author_agent_id?: string | null;
            /**
             * @description Stored as given.
             * @default []
             */
            mentions?: {
                [key: string]: unknown;
            }[];
        };
        Comment: {
            /** Format: uuid */
            id: string;
            /** Format: uuid */
            task_id: string | null;
            /** Format: uuid */
            run_id: string | null;
            /** @enum {string} */
            author_type: "user" | "agent" | "system";
            /** Format: uuid */
            author_user_id: string | null;
            /** Format: uuid */
            author_agent_id: string | null;
            /** @description A user adds id and email, an agent adds id and avatar_url. With no author, type is system and name is System. */
            author: {
                /** @enum {string} */
                type: "user" | "agent" | "system";
                name: string;
                /** Format: uuid */
                id?: string;
                email?: string;
                avatar_url?: string | null;
            } | null;
            content: string;
            comment_type: components["schemas"]["CommentType"];
            mentions: {
                [key: string]: unknown;
            }[];
            /** @description Emoji mapped to user ids. */
            reactions: {
                [key: string]: string[];
            };
            /** Format: date-time */
            created_at: string | null;
            /** Format: date-time */
            updated_at: string | null;
        };
        CommentList: {
            comments: components["schemas"]["Comment"][];
            /** @description Length of this page only. */
            total: number;
        };
        Notification: {
            /** Format: uuid */
            id: string;
            notification_type: components["schemas"]["NotificationType"];
            title: string;
            body: string | null;
            resource_type: string | null;
            resource_id: string | null;
            data: {
                [key: string]: unknown;
            };
            is_read: boolean;
            is_archived: boolean;
            /** Format: date-time */
            created_at: string | null;
        };
        NotificationList: {
            notifications: components["schemas"]["Notification"][];
            /** @description Matches across all pages. */
            total: number;
            /** @description Unread and not archived, whatever the filters. */
            unread_count: number;
        };
        Skill: {
            /** Format: uuid */
            id: string;
            name: string;
            slug: string;
            description: string | null;
            category: string | null;
            icon: string | null;
            version: number;
            function_config: {
                [key: string]: unknown;
            };
            tools_config: {
                [key: string]: unknown;
            }[];
            usage_count: number;
            is_builtin: boolean;
            is_active: boolean;
            tags: string[];
            source: components["schemas"]["SkillSource"];
            /** @description Markdown after the front matter; up to about 100,000 characters, and included in lists. */
            instructions: string | null;
            /** @description On imports: repo, path, fetched_at, external_id, frontmatter. */
            source_metadata: {
                [key: string]: unknown;
            } | null;
            /** Format: uuid */
            created_by_user_id: string | null;
            /** Format: date-time */
            created_at: string | null;
            /** Format: date-time */
            updated_at: string | null;
        };
        SkillList: {
            skills: components["schemas"]["Skill"][];
            total: number;
        };
        MarketplaceResult: {
            external_id: string;
            name: string;
            description: string;
            /** @constant */
            source: "skills_sh";
            repo: string;
            install_count: number;
            preview_url: string | null;
        };
        MarketplaceResultList: {
            results: components["schemas"]["MarketplaceResult"][];
            /** @description Length of results. */
            total: number;
        };
        SkillPreview: {
            name: string;
            description: string;
            /** @description Cut at 100,000 characters. */
            raw_content: string;
            frontmatter: {
                [key: string]: unknown;
            };
            body: string;
            repo: string;
            path: string;
        };
        SkillImport: {
            /** @description owner/name on GitHub. */
            repo: string;
            /** @default SKILL.md */
            path?: string;
            /**
             * @description Known values. The API stores or filters on any other string without complaint.
             * @default skills_sh
             * @enum {string}
             */
            source?: "skills_sh" | "github";
            external_id?: string | null;
            name_override?: string | null;
            category?: string | null;
            /** @default [] */
            tags?: string[];
        };
        CredentialCreate: {
            name: string;
            /** @default api_key */
            credential_type?: components["schemas"]["CredentialType"];
            value: string;
            description?: string | null;
        };
        Credential: {
            /** Format: uuid */
            id: string;
            name: string;
            credential_type: components["schemas"]["CredentialType"];
            /** @description The secret's first 8 characters plus '...'; a secret of 8 characters or fewer appears in full. */
            value_prefix: string;
            description: string | null;
            is_active: boolean;
            /** Format: date-time */
            created_at: string;
            /** Format: date-time */
            updated_at: string;
        };
        CredentialList: {
            credentials: components["schemas"]["Credential"][];
            total: number;
        };
        Health: {
            /** @constant */
            status: "healthy";
            version: string;
            /** @constant */
            database: "unknown";
            /** @constant */
            redis: "unknown";
        };
        Stats: {
            runs: {
                total: number;
                completed: number;
                failed: number;
                running: number;
            };
            functions: {
                /** @description Soft-deleted functions are counted. */
                total: number;
                active: number;
            };
            events: {
                /** @description Since 00:00 UTC. */
                today: number;
                total: number;
            };
            queue: {
                /** @description Runs in status pending. */
                pending: number;
                /** @description Equal to runs.running. */
                running: number;
                /** @description Always 0. */
                scheduled: number;
            };
        };
        UsageSummary: {
            summary: {
                total_requests: number;
                total_tokens: number;
                prompt_tokens: number;
                completion_tokens: number;
                total_cost_usd: number;
                avg_latency_ms: number;
                /** @description ISO 8601, UTC, with no offset suffix. */
                period_start: string | null;
                /** @description ISO 8601, UTC, with no offset suffix. */
                period_end: string | null;
            };
        };
        CredentialUpdate: {
            value?: string | null;
            description?: string | null;
            credential_type?: components["schemas"]["CredentialType"] | null;
            is_active?: boolean | null;
        };
    };
    responses: {
        /** @description Credentials are absent, unknown, revoked or expired. */
        Unauthorized: {
            headers: {
                "WWW-Authenticate"?: "ApiKey" | "Bearer";
                [name: string]: unknown;
            };
            content: {
                "application/json": components["schemas"]["Error"];
            };
        };
        /** @description No valid user token. An API key is not looked at. */
        UserTokenRequired: {
            headers: {
                "WWW-Authenticate"?: "Bearer";
                [name: string]: unknown;
            };
            content: {
                "application/json": components["schemas"]["Error"];
            };
        };
        /** @description The credentials belong to a deleted workspace. */
        WorkspaceGone: {
            headers: {
                [name: string]: unknown;
            };
            content: {
                "application/json": components["schemas"]["Error"];
            };
        };
        /** @description Query or body failed validation; see error.details.validation_errors. */
        Invalid: {
            headers: {
                [name: string]: unknown;
            };
            content: {
                "application/json": components["schemas"]["Error"];
            };
        };
        /** @description Unhandled fault. */
        ServerError: {
            headers: {
                [name: string]: unknown;
            };
            content: {
                "application/json": components["schemas"]["Error"];
            };
        };
    };
    parameters: never;
    requestBodies: never;
    headers: never;
    pathItems: never;
}
export type $defs = Record<string, never>;
export interface operations {
    listEvents: {
        parameters: {
            query?: {
                /** @description Exact match; no wildcards. */
                name?: string;
                page?: number;
                page_size?: number;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["EventList"];
                };
            };
            401: components["responses"]["Unauthorized"];
            410: components["responses"]["WorkspaceGone"];
            422: components["responses"]["Invalid"];
            500: components["responses"]["ServerError"];
        };
    };
    sendEvent: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["EventCreate"];
            };
        };
        responses: {
            /** @description Success. */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Event"];
                };
            };
            401: components["responses"]["Unauthorized"];
            /** @description This id was used before in the workspace. Nothing is stored or run. */
            409: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            410: components["responses"]["WorkspaceGone"];
            422: components["responses"]["Invalid"];
            /** @description Two or more active functions match the name (nothing is stored), or another fault. */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    getEvent: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description Event.event_id. */
                event_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Event"];
                };
            };
            401: components["responses"]["Unauthorized"];
            /** @description No event has this event_id. */
            404: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            410: components["responses"]["WorkspaceGone"];
            500: components["responses"]["ServerError"];
        };
    };
    listFunctions: {
        parameters: {
            query?: {
                trigger_type?: components["schemas"]["TriggerType"];
                is_active?: boolean;
                is_inline?: boolean;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["FunctionList"];
                };
            };
            401: components["responses"]["Unauthorized"];
            410: components["responses"]["WorkspaceGone"];
            422: components["responses"]["Invalid"];
            500: components["responses"]["ServerError"];
        };
    };
    createFunction: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["FunctionCreate"];
            };
        };
        responses: {
            /** @description Success. */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Function"];
                };
            };
            401: components["responses"]["Unauthorized"];
            410: components["responses"]["WorkspaceGone"];
            422: components["responses"]["Invalid"];
            500: components["responses"]["ServerError"];
        };
    };
    createInlineFunction: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["InlineFunctionCreate"];
            };
        };
        responses: {
            /** @description Success. */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Function"];
                };
            };
            /** @description A name in tools is unknown or soft-deleted. */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            401: components["responses"]["Unauthorized"];
            /** @description A non-deleted function has this id (checked before tools). */
            409: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            410: components["responses"]["WorkspaceGone"];
            422: components["responses"]["Invalid"];
            500: components["responses"]["ServerError"];
        };
    };
    getFunction: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description Function.function_id; the row UUID does not work. */
                function_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Function"];
                };
            };
            401: components["responses"]["Unauthorized"];
            /** @description Unknown or soft-deleted function. */
            404: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            410: components["responses"]["WorkspaceGone"];
            500: components["responses"]["ServerError"];
        };
    };
    deleteFunction: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description Function.function_id; the row UUID does not work. */
                function_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Deleted"];
                };
            };
            401: components["responses"]["Unauthorized"];
            /** @description Unknown or soft-deleted function. */
            404: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            410: components["responses"]["WorkspaceGone"];
            500: components["responses"]["ServerError"];
        };
    };
    updateFunction: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description Function.function_id; the row UUID does not work. */
                function_id: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["FunctionUpdate"];
            };
        };
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Function"];
                };
            };
            /** @description Inline function: a name in tools is unknown or soft-deleted. */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            401: components["responses"]["Unauthorized"];
            /** @description Unknown or soft-deleted function. */
            404: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            410: components["responses"]["WorkspaceGone"];
            422: components["responses"]["Invalid"];
            500: components["responses"]["ServerError"];
        };
    };
    setFunctionSkills: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                /** @description Function.function_id; the row UUID does not work. */
                function_id: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["SkillIds"];
            };
        };
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["FunctionSkills"];
                };
            };
            401: components["responses"]["Unauthorized"];
            /** @description Unknown or soft-deleted function. */
            404: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            410: components["responses"]["WorkspaceGone"];
            422: components["responses"]["Invalid"];
            500: components["responses"]["ServerError"];
        };
    };
    listRuns: {
        parameters: {
            query?: {
                /** @description Function.function_id (soft-deleted ones work). A value that matches no function, such as a row UUID, drops the filter and returns all runs. */
                function_id?: string;
                /** @description Not validated: an unknown value matches nothing. */
                status?: components["schemas"]["RunStatus"];
                page?: number;
                page_size?: number;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RunList"];
                };
            };
            401: components["responses"]["Unauthorized"];
            410: components["responses"]["WorkspaceGone"];
            422: components["responses"]["Invalid"];
            500: components["responses"]["ServerError"];
        };
    };
    getRun: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                run_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Run"];
                };
            };
            /** @description The id is not a UUID. */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            401: components["responses"]["Unauthorized"];
            /** @description No such run in the workspace. */
            404: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            410: components["responses"]["WorkspaceGone"];
            500: components["responses"]["ServerError"];
        };
    };
    cancelRun: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                run_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RunAction"];
                };
            };
            /** @description The id is not a UUID, or the run is already completed, failed or cancelled. */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            401: components["responses"]["Unauthorized"];
            /** @description No such run in the workspace. */
            404: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            410: components["responses"]["WorkspaceGone"];
            500: components["responses"]["ServerError"];
        };
    };
    retryRun: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                run_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RunAction"];
                };
            };
            /** @description The id is not a UUID. */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            401: components["responses"]["Unauthorized"];
            /** @description No such run in the workspace. */
            404: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            410: components["responses"]["WorkspaceGone"];
            /** @description The run is completed, cancelled or paused (meant to be 400, but the refusal itself crashes), or another fault. */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    replayRun: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                run_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Run"];
                };
            };
            /** @description The id is not a UUID. */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            401: components["responses"]["Unauthorized"];
            /** @description No such run in the workspace. */
            404: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            410: components["responses"]["WorkspaceGone"];
            500: components["responses"]["ServerError"];
        };
    };
    getRunSteps: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                run_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Step"][];
                };
            };
            /** @description The id is not a UUID. */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            500: components["responses"]["ServerError"];
        };
    };
    getRunToolCalls: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                run_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ToolCallList"];
                };
            };
            /** @description The id is not a UUID. */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            401: components["responses"]["Unauthorized"];
            /** @description No such run in the workspace. */
            404: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            410: components["responses"]["WorkspaceGone"];
            500: components["responses"]["ServerError"];
        };
    };
    streamRun: {
        parameters: {
            query?: {
                /** @description Start with frames rebuilt from the stored run and steps. */
                include_history?: boolean;
                /** @description Seconds to wait for live frames. */
                timeout?: number;
            };
            header?: never;
            path: {
                run_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Each frame is an event: line naming a RunStreamEventType and a data: line holding a RunStreamEvent. Comment lines (connected, keepalive) are mixed in. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "text/event-stream": string;
                };
            };
            /** @description No such run. */
            404: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            422: components["responses"]["Invalid"];
            /** @description The id is not a UUID, or another fault. */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    listTools: {
        parameters: {
            query?: {
                include_builtin?: boolean;
                is_active?: boolean;
                requires_approval?: boolean;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ToolList"];
                };
            };
            401: components["responses"]["Unauthorized"];
            410: components["responses"]["WorkspaceGone"];
            422: components["responses"]["Invalid"];
            500: components["responses"]["ServerError"];
        };
    };
    createTool: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ToolCreate"];
            };
        };
        responses: {
            /** @description Success. */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Tool"];
                };
            };
            401: components["responses"]["Unauthorized"];
            /** @description A built-in or a non-deleted workspace tool has this name. */
            409: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            410: components["responses"]["WorkspaceGone"];
            422: components["responses"]["Invalid"];
            500: components["responses"]["ServerError"];
        };
    };
    getTool: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                tool_name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Tool"];
                };
            };
            401: components["responses"]["Unauthorized"];
            /** @description Unknown or soft-deleted tool. */
            404: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            410: components["responses"]["WorkspaceGone"];
            500: components["responses"]["ServerError"];
        };
    };
    deleteTool: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                tool_name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Deleted"];
                };
            };
            401: components["responses"]["Unauthorized"];
            /** @description The tool is a built-in. */
            403: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            /** @description Unknown or soft-deleted tool. */
            404: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            410: components["responses"]["WorkspaceGone"];
            500: components["responses"]["ServerError"];
        };
    };
    updateTool: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                tool_name: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ToolUpdate"];
            };
        };
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Tool"];
                };
            };
            401: components["responses"]["Unauthorized"];
            /** @description The tool is a built-in. */
            403: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            /** @description Unknown or soft-deleted tool. */
            404: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            410: components["responses"]["WorkspaceGone"];
            422: components["responses"]["Invalid"];
            500: components["responses"]["ServerError"];
        };
    };
    listApprovals: {
        parameters: {
            query?: {
                run_id?: string;
                status?: components["schemas"]["ApprovalStatus"];
                /** @description When true, status is not looked at. */
                pending_only?: boolean;
                page?: number;
                page_size?: number;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApprovalList"];
                };
            };
            /** @description run_id is not a UUID, or status is outside the enum. */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            401: components["responses"]["Unauthorized"];
            410: components["responses"]["WorkspaceGone"];
            422: components["responses"]["Invalid"];
            500: components["responses"]["ServerError"];
        };
    };
    approveToolCall: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                approval_id: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ApproveRequest"];
            };
        };
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApprovalAction"];
                };
            };
            /** @description The id is not a UUID, or the approval was pending past timeout_at (it becomes timeout). */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            401: components["responses"]["Unauthorized"];
            /** @description No such approval in the workspace. */
            404: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            410: components["responses"]["WorkspaceGone"];
            422: components["responses"]["Invalid"];
            /** @description The approval is already approved, rejected or timeout (meant to be 400, but the refusal itself crashes), or another fault. */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    rejectToolCall: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                approval_id: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["RejectRequest"];
            };
        };
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ApprovalAction"];
                };
            };
            /** @description The id is not a UUID, or the approval was pending past timeout_at (it becomes timeout). */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            401: components["responses"]["Unauthorized"];
            /** @description No such approval in the workspace. */
            404: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            410: components["responses"]["WorkspaceGone"];
            422: components["responses"]["Invalid"];
            /** @description The approval is already approved, rejected or timeout (meant to be 400, but the refusal itself crashes), or another fault. */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    listAgents: {
        parameters: {
            query?: {
                status?: components["schemas"]["AgentStatus"];
                is_active?: boolean;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["AgentList"];
                };
            };
            401: components["responses"]["Unauthorized"];
            410: components["responses"]["WorkspaceGone"];
            422: components["responses"]["Invalid"];
            500: components["responses"]["ServerError"];
        };
    };
    createAgent: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["AgentCreate"];
            };
        };
        responses: {
            /** @description Success. */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Agent"];
                };
            };
            401: components["responses"]["Unauthorized"];
            410: components["responses"]["WorkspaceGone"];
            422: components["responses"]["Invalid"];
            500: components["responses"]["ServerError"];
        };
    };
    getAgent: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                agent_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Agent"];
                };
            };
            /** @description The id is not a UUID. */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            401: components["responses"]["Unauthorized"];
            /** @description No such agent in the workspace. */
            404: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            410: components["responses"]["WorkspaceGone"];
            500: components["responses"]["ServerError"];
        };
    };
    updateAgent: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                agent_id: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["AgentUpdate"];
            };
        };
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Agent"];
                };
            };
            /** @description The id is not a UUID. */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            401: components["responses"]["Unauthorized"];
            /** @description No such agent in the workspace. */
            404: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            410: components["responses"]["WorkspaceGone"];
            422: components["responses"]["Invalid"];
            500: components["responses"]["ServerError"];
        };
    };
    setAgentSkills: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                agent_id: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["SkillIds"];
            };
        };
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["AgentSkills"];
                };
            };
            /** @description The id is not a UUID. */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            401: components["responses"]["Unauthorized"];
            /** @description No such agent in the workspace. */
            404: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            410: components["responses"]["WorkspaceGone"];
            422: components["responses"]["Invalid"];
            500: components["responses"]["ServerError"];
        };
    };
    listTasks: {
        parameters: {
            query?: {
                status?: components["schemas"]["TaskStatus"];
                priority?: components["schemas"]["TaskPriority"];
                assignee_user_id?: string;
                assignee_agent_id?: string;
                parent_task_id?: string;
                limit?: number;
                offset?: number;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["TaskList"];
                };
            };
            /** @description An id filter is not a UUID. */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            401: components["responses"]["Unauthorized"];
            410: components["responses"]["WorkspaceGone"];
            422: components["responses"]["Invalid"];
            500: components["responses"]["ServerError"];
        };
    };
    createTask: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["TaskCreate"];
            };
        };
        responses: {
            /** @description Success. */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Task"];
                };
            };
            /** @description Both assignees were sent, or an id is not a UUID. */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            401: components["responses"]["Unauthorized"];
            410: components["responses"]["WorkspaceGone"];
            422: components["responses"]["Invalid"];
            /** @description A well-formed id refers to nothing, or another fault. */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    getTaskBoard: {
        parameters: {
            query?: {
                assignee_user_id?: string;
                assignee_agent_id?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["TaskBoard"];
                };
            };
            /** @description An id filter is not a UUID. */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            401: components["responses"]["Unauthorized"];
            410: components["responses"]["WorkspaceGone"];
            500: components["responses"]["ServerError"];
        };
    };
    getTask: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                task_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Task"];
                };
            };
            /** @description The id is not a UUID. */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            401: components["responses"]["Unauthorized"];
            /** @description No such task in the workspace. */
            404: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            410: components["responses"]["WorkspaceGone"];
            500: components["responses"]["ServerError"];
        };
    };
    deleteTask: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                task_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Done; no body. */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description The id is not a UUID. */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            401: components["responses"]["Unauthorized"];
            /** @description No such task in the workspace. */
            404: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            410: components["responses"]["WorkspaceGone"];
            500: components["responses"]["ServerError"];
        };
    };
    updateTask: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                task_id: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["TaskUpdate"];
            };
        };
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Task"];
                };
            };
            /** @description An id in the path or body is not a UUID. */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            401: components["responses"]["Unauthorized"];
            /** @description No such task in the workspace. */
            404: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            410: components["responses"]["WorkspaceGone"];
            422: components["responses"]["Invalid"];
            /** @description A well-formed id refers to nothing, or another fault. */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    listComments: {
        parameters: {
            query?: {
                task_id?: string;
                run_id?: string;
                limit?: number;
                offset?: number;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["CommentList"];
                };
            };
            /** @description Neither task_id nor run_id was sent, or an id is not a UUID. */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            401: components["responses"]["Unauthorized"];
            /** @description No such task or run in the workspace. */
            404: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            410: components["responses"]["WorkspaceGone"];
            422: components["responses"]["Invalid"];
            500: components["responses"]["ServerError"];
        };
    };
    createComment: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["CommentCreate"];
            };
        };
        responses: {
            /** @description Success. */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Comment"];
                };
            };
            /** @description Neither task_id nor run_id was sent, or an id is not a UUID. */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            401: components["responses"]["Unauthorized"];
            /** @description No such task or run in the workspace. */
            404: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            410: components["responses"]["WorkspaceGone"];
            422: components["responses"]["Invalid"];
            /** @description A well-formed author id refers to nothing, or another fault. */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    listNotifications: {
        parameters: {
            query?: {
                is_read?: boolean;
                is_archived?: boolean;
                limit?: number;
                offset?: number;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["NotificationList"];
                };
            };
            401: components["responses"]["UserTokenRequired"];
            422: components["responses"]["Invalid"];
            500: components["responses"]["ServerError"];
        };
    };
    markNotificationRead: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                notification_id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Success"];
                };
            };
            /** @description The id is not a UUID. */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            401: components["responses"]["UserTokenRequired"];
            /** @description This user has no such notification. */
            404: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            500: components["responses"]["ServerError"];
        };
    };
    markAllNotificationsRead: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Success"];
                };
            };
            401: components["responses"]["UserTokenRequired"];
            500: components["responses"]["ServerError"];
        };
    };
    listSkills: {
        parameters: {
            query?: {
                /** @description Exact match. */
                category?: string;
                is_active?: boolean;
                /** @description Case-insensitive substring of the name only. */
                search?: string;
                /** @description external means skills_sh or github. */
                source?: "local" | "skills_sh" | "github" | "external";
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["SkillList"];
                };
            };
            401: components["responses"]["Unauthorized"];
            410: components["responses"]["WorkspaceGone"];
            422: components["responses"]["Invalid"];
            500: components["responses"]["ServerError"];
        };
    };
    searchMarketplace: {
        parameters: {
            query: {
                q: string;
                source?: "skills_sh";
                limit?: number;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["MarketplaceResultList"];
                };
            };
            /** @description source is not skills_sh. */
            400: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            401: components["responses"]["Unauthorized"];
            410: components["responses"]["WorkspaceGone"];
            422: components["responses"]["Invalid"];
            500: components["responses"]["ServerError"];
        };
    };
    previewSkill: {
        parameters: {
            query: {
                /** @description owner/name on GitHub. */
                repo: string;
                path?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["SkillPreview"];
                };
            };
            401: components["responses"]["Unauthorized"];
            /** @description The file could not be downloaded from branch main or master, for any reason. */
            404: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            410: components["responses"]["WorkspaceGone"];
            422: components["responses"]["Invalid"];
            500: components["responses"]["ServerError"];
        };
    };
    importSkill: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["SkillImport"];
            };
        };
        responses: {
            /** @description Success. */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Skill"];
                };
            };
            401: components["responses"]["Unauthorized"];
            /** @description The file could not be downloaded from branch main or master, for any reason. */
            404: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            410: components["responses"]["WorkspaceGone"];
            422: components["responses"]["Invalid"];
            500: components["responses"]["ServerError"];
        };
    };
    listCredentials: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["CredentialList"];
                };
            };
            401: components["responses"]["Unauthorized"];
            410: components["responses"]["WorkspaceGone"];
            500: components["responses"]["ServerError"];
        };
    };
    createCredential: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["CredentialCreate"];
            };
        };
        responses: {
            /** @description Success. */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Credential"];
                };
            };
            401: components["responses"]["Unauthorized"];
            /** @description The name is taken. */
            409: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            410: components["responses"]["WorkspaceGone"];
            422: components["responses"]["Invalid"];
            /** @description The server has no encryption settings, or another fault. */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    deleteCredential: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Done; no body. */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            401: components["responses"]["Unauthorized"];
            /** @description No credential has this name. */
            404: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            410: components["responses"]["WorkspaceGone"];
            500: components["responses"]["ServerError"];
        };
    };
    updateCredential: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["CredentialUpdate"];
            };
        };
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Credential"];
                };
            };
            401: components["responses"]["Unauthorized"];
            /** @description No credential has this name. */
            404: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
            410: components["responses"]["WorkspaceGone"];
            422: components["responses"]["Invalid"];
            500: components["responses"]["ServerError"];
        };
    };
    getHealth: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Health"];
                };
            };
            500: components["responses"]["ServerError"];
        };
    };
    getStats: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Stats"];
                };
            };
            500: components["responses"]["ServerError"];
        };
    };
    getUsageSummary: {
        parameters: {
            query?: {
                days?: number;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Success. */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["UsageSummary"];
                };
            };
            401: components["responses"]["Unauthorized"];
            410: components["responses"]["WorkspaceGone"];
            422: components["responses"]["Invalid"];
            500: components["responses"]["ServerError"];
        };
    };
}
