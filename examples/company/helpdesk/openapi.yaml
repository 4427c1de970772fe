openapi: 3.1.0
info: { title: Helpdesk, version: 1.0.0 }
paths:
  /teams/{team}/tickets:
    get:
      operationId: listTickets
      summary: List a team's open tickets, oldest first.
      parameters:
        - name: team
          in: path
          required: true
          description: The team whose tickets to list.
          schema: { type: string, enum: [support-team, finance-team] }
      responses:
        "200":
          description: The tickets, and whose token asked for them.
          content:
            application/json:
              schema:
                type: object
                properties:
                  agent: { type: string }
                  tickets:
                    type: array
                    items:
                      type: object
                      properties:
                        from: { type: string, format: email }
                        text: { type: string }
